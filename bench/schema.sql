-- The tables of the benchmark, made on the source and on the target.

CREATE TABLE orders (
  id bigint PRIMARY KEY, customer int, quantity int, total numeric(12, 2), status varchar(16), note varchar(64),
  created_at timestamp, updated_at timestamp);

CREATE TABLE orders_log (LIKE orders, op varchar(16), image varchar(6), csn bigint, committed_at timestamp);

-- The workload as its generator wrote it down: what every result is compared with.
CREATE TABLE changes (LIKE orders_log, n bigint GENERATED ALWAYS AS IDENTITY);

CREATE VIEW expected_orders_log AS
  SELECT id, customer, quantity, total, status, note, created_at, updated_at, op, image, csn, committed_at FROM changes;

CREATE VIEW expected_orders AS
  SELECT id, customer, quantity, total, status, note, created_at, updated_at
  FROM (SELECT DISTINCT ON (id) * FROM changes ORDER BY id, n DESC) AS latest WHERE op <> 'DELETE';

-- The same for equal sets of rows, in any order.
CREATE FUNCTION fingerprint(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE result text;
BEGIN
  EXECUTE format('SELECT count(*) || '':'' || sum(hashtextextended(r::text, 0)) FROM (%s) AS r', query) INTO result;
  RETURN result;
END $$;

-- Makes the workload happen on the source, transaction by transaction.
CREATE PROCEDURE play() LANGUAGE plpgsql AS $$
DECLARE c changes;
BEGIN
  FOR c IN SELECT * FROM changes ORDER BY n LOOP
    IF c.op = 'INSERT' THEN
      INSERT INTO orders VALUES (c.id, c.customer, c.quantity, c.total, c.status, c.note, c.created_at, c.updated_at);
    ELSIF c.op = 'DELETE' THEN
      DELETE FROM orders WHERE id = c.id;
    ELSE
      UPDATE orders SET (customer, quantity, total, status, note, created_at, updated_at) =
        (c.customer, c.quantity, c.total, c.status, c.note, c.created_at, c.updated_at) WHERE id = c.id;
    END IF;
    IF c.n % 5 = 0 THEN COMMIT; END IF;
  END LOOP;
END $$;

-- How users of logical replication keep a history.
CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    INSERT INTO public.orders_log VALUES (OLD.*, TG_OP, 'BEFORE', txid_current(), now());
  ELSE
    INSERT INTO public.orders_log VALUES (NEW.*, TG_OP, 'AFTER', txid_current(), now());
  END IF;
  RETURN NULL;
END $$;

-- Seconds from when a subscription's worker starts until it has applied the source's log up to `goal`.
CREATE FUNCTION catch_up(goal pg_lsn) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE started timestamptz;
BEGIN
  LOOP
    PERFORM pg_stat_clear_snapshot();
    started := coalesce(started, (SELECT backend_start FROM pg_stat_activity WHERE backend_type LIKE 'logical replication %worker'));
    EXIT WHEN started IS NOT NULL AND (SELECT max(received_lsn) FROM pg_stat_subscription) >= goal;
    PERFORM pg_sleep(0.02);
  END LOOP;
  RETURN extract(epoch FROM clock_timestamp() - started);
END $$;

-- The same wait for trailkeep.
CREATE FUNCTION await_changes(goal bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  FOR poll IN 1..30000 LOOP
    IF (SELECT (state::json #>> '{totals,changes}')::bigint FROM trailkeep.checkpoint) >= goal THEN RETURN; END IF;
    PERFORM pg_sleep(0.02);
  END LOOP;
  RAISE 'the group has not applied % changes', goal;
END $$;
