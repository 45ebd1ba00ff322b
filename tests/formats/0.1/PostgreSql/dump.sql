SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA trailkeep;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.h_item (
    id bigint,
    name text,
    price numeric,
    made timestamp(6) with time zone,
    photo bytea,
    ratio double precision,
    _seq bigint NOT NULL,
    _op text NOT NULL,
    _image text NOT NULL,
    _csn text,
    _txid text,
    _commit_time timestamp(6) with time zone NOT NULL,
    _absent text,
    due date
);
CREATE VIEW public.h_item_versions AS
 WITH RECURSIVE _events AS (
         SELECT h_1._seq AS seq,
            h_1._csn AS csn,
            h_1._txid AS txid,
            h_1._commit_time AS committed,
                CASE
                    WHEN (((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"id"'::text), 0) = 0)) OR (p._seq IS NULL)) THEN h_1.id
                    ELSE p.id
                END AS k0,
                CASE
                    WHEN (h_1._op = ANY (ARRAY['truncate'::text, 'load'::text])) THEN 'T'::text
                    WHEN (h_1._op = 'delete'::text) THEN 'D'::text
                    WHEN (h_1._op <> 'update'::text) THEN 'I'::text
                    WHEN ((p._seq IS NULL) OR (NOT ((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"id"'::text), 0) = 0) AND ((p._seq >= 1) AND (COALESCE(strpos(p._absent, '"id"'::text), 0) = 0)) AND (h_1.id IS DISTINCT FROM p.id)))) THEN 'U'::text
                    WHEN (h_1._image = 'before'::text) THEN 'O'::text
                    ELSE 'A'::text
                END AS kind,
            sum(
                CASE
                    WHEN (h_1._op = ANY (ARRAY['truncate'::text, 'load'::text])) THEN 1
                    ELSE 0
                END) OVER (ORDER BY h_1._seq) AS era,
            max(h_1._commit_time) OVER (ORDER BY h_1._seq) AS clock
           FROM (public.h_item h_1
             LEFT JOIN public.h_item p ON (((p._seq = (h_1._seq +
                CASE
                    WHEN (h_1._image = 'before'::text) THEN 1
                    ELSE '-1'::integer
                END)) AND (h_1._op = 'update'::text) AND (p._op = 'update'::text) AND (p._image <> h_1._image) AND (p._commit_time = h_1._commit_time))))
          WHERE (h_1._op <> 'gap'::text)
        ), _openings AS (
         SELECT _events.seq,
            _events.kind,
            _events.era,
            _events.clock,
            _events.k0,
            lead(_events.seq) OVER (PARTITION BY _events.era, _events.k0 ORDER BY _events.seq) AS next_seq,
                CASE
                    WHEN ((1 = 1) AND ((_events.kind = 'I'::text) OR ((_events.kind = 'A'::text) AND (sum(
                    CASE
                        WHEN (_events.kind = ANY (ARRAY['O'::text, 'D'::text])) THEN 1
                        ELSE 0
                    END) OVER (PARTITION BY _events.era, _events.k0, _events.csn, _events.txid, _events.committed ORDER BY _events.seq DESC) = 0)))) THEN 1
                    ELSE 0
                END AS opens
           FROM _events
          WHERE (_events.kind <> 'T'::text)
        ), _queues AS (
         SELECT o.seq,
            o.kind,
            o.era,
            o.clock,
            o.k0,
            sum(o.opens) OVER (PARTITION BY o.era, o.k0 ORDER BY o.seq) AS queue,
            min(
                CASE
                    WHEN (o.opens = 1) THEN o.seq
                    ELSE NULL::bigint
                END) OVER later AS replaced_seq,
            min(
                CASE
                    WHEN (o.opens = 1) THEN o.clock
                    ELSE NULL::timestamp with time zone
                END) OVER later AS replaced_at,
                CASE
                    WHEN ((1 = 1) AND (b._image = 'before'::text) AND (((a._seq >= 1) AND (COALESCE(strpos(a._absent, '"id"'::text), 0) = 0) AND ((b._seq >= 1) AND (COALESCE(strpos(b._absent, '"id"'::text), 0) = 0)) AND (a.id IS DISTINCT FROM b.id)) OR ((a._seq >= 1) AND (COALESCE(strpos(a._absent, '"name"'::text), 0) = 0) AND ((b._seq >= 1) AND (COALESCE(strpos(b._absent, '"name"'::text), 0) = 0)) AND (a.name IS DISTINCT FROM b.name)) OR ((a._seq >= 1) AND (COALESCE(strpos(a._absent, '"price"'::text), 0) = 0) AND ((b._seq >= 1) AND (COALESCE(strpos(b._absent, '"price"'::text), 0) = 0)) AND (a.price IS DISTINCT FROM b.price)) OR ((a._seq >= 1) AND (COALESCE(strpos(a._absent, '"made"'::text), 0) = 0) AND ((b._seq >= 1) AND (COALESCE(strpos(b._absent, '"made"'::text), 0) = 0)) AND (a.made IS DISTINCT FROM b.made)) OR ((a._seq >= 1) AND (COALESCE(strpos(a._absent, '"photo"'::text), 0) = 0) AND ((b._seq >= 1) AND (COALESCE(strpos(b._absent, '"photo"'::text), 0) = 0)) AND (a.photo IS DISTINCT FROM b.photo)) OR ((a._seq >= 1) AND (COALESCE(strpos(a._absent, '"ratio"'::text), 0) = 0) AND ((b._seq >= 1) AND (COALESCE(strpos(b._absent, '"ratio"'::text), 0) = 0)) AND (a.ratio IS DISTINCT FROM b.ratio)) OR ((a._seq >= 7) AND (COALESCE(strpos(a._absent, '"due"'::text), 0) = 0) AND ((b._seq >= 7) AND (COALESCE(strpos(b._absent, '"due"'::text), 0) = 0)) AND (a.due IS DISTINCT FROM b.due)))) THEN 1
                    ELSE 0
                END AS meets_stranger
           FROM ((_openings o
             LEFT JOIN public.h_item a ON ((a._seq =
                CASE
                    WHEN ((o.kind = 'A'::text) AND (o.opens = 0)) THEN o.seq
                    ELSE NULL::bigint
                END)))
             LEFT JOIN public.h_item b ON ((b._seq =
                CASE
                    WHEN ((o.kind = 'A'::text) AND (o.opens = 0)) THEN o.next_seq
                    ELSE NULL::bigint
                END)))
          WINDOW later AS (PARTITION BY o.era, o.k0 ORDER BY o.seq DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
        ), _counts AS (
         SELECT q.seq,
            q.kind,
            q.era,
            q.clock,
            q.k0,
            q.queue,
            q.replaced_seq,
            q.replaced_at,
            q.meets_stranger,
            sum(
                CASE
                    WHEN (q.kind = ANY (ARRAY['I'::text, 'A'::text])) THEN 1
                    ELSE 0
                END) OVER w AS came,
            sum(
                CASE
                    WHEN (q.kind = ANY (ARRAY['O'::text, 'D'::text])) THEN 1
                    ELSE 0
                END) OVER w AS went
           FROM _queues q
          WINDOW w AS (PARTITION BY q.era, q.k0, q.queue ORDER BY q.seq)
        ), _places AS (
         SELECT _counts.seq,
            _counts.kind,
            _counts.era,
            _counts.clock,
            _counts.k0,
            _counts.queue,
            _counts.replaced_seq,
            _counts.replaced_at,
                CASE
                    WHEN (_counts.kind = ANY (ARRAY['O'::text, 'D'::text])) THEN _counts.went
                    WHEN (_counts.kind = 'U'::text) THEN (_counts.went + 1)
                    ELSE (_counts.came + max(
                    CASE
                        WHEN (_counts.kind = ANY (ARRAY['O'::text, 'D'::text])) THEN (_counts.went - _counts.came)
                        WHEN (_counts.kind = 'U'::text) THEN ((_counts.went - _counts.came) + 1)
                        WHEN ((_counts.meets_stranger = 1) AND ((_counts.came - _counts.went) < 2)) THEN ((_counts.went - _counts.came) + 2)
                        ELSE (0)::bigint
                    END) OVER (PARTITION BY _counts.era, _counts.k0, _counts.queue ORDER BY _counts.seq))
                END AS place
           FROM _counts
        ), _stays AS (
         SELECT _places.seq,
            _places.kind,
            _places.era,
            _places.clock,
            _places.replaced_seq,
            _places.replaced_at,
            first_value(_places.seq) OVER w AS stay,
            first_value(_places.kind) OVER w AS entered
           FROM _places
          WINDOW w AS (PARTITION BY _places.era, _places.k0, _places.queue, _places.place ORDER BY _places.seq)
        ), _moves AS (
         SELECT (_stays.seq + 1) AS stay,
            _stays.stay AS earlier_stay,
            _stays.entered
           FROM _stays
          WHERE (_stays.kind = 'O'::text)
        ), _lineage AS (
         SELECT _moves.stay,
            _moves.earlier_stay AS life
           FROM _moves
          WHERE (_moves.entered <> 'A'::text)
        UNION ALL
         SELECT m.stay,
            l.life
           FROM (_lineage l
             JOIN _moves m ON ((m.earlier_stay = l.stay)))
        ), _truncates AS (
         SELECT _events.era,
            min(_events.seq) AS seq,
            min(_events.clock) AS clock
           FROM _events
          WHERE (_events.kind = 'T'::text)
          GROUP BY _events.era
        ), _traced AS (
         SELECT both_kinds.seq,
            both_kinds.kind,
            both_kinds.era,
            both_kinds.clock,
            both_kinds.replaced_seq,
            both_kinds.replaced_at,
            first_value(both_kinds.life) OVER (PARTITION BY both_kinds.stay ORDER BY both_kinds.seq) AS life
           FROM ( SELECT _stays.seq,
                    _stays.kind,
                    _stays.era,
                    _stays.clock,
                    _stays.replaced_seq,
                    _stays.replaced_at,
                    _stays.stay,
                    _stays.stay AS life
                   FROM _stays
                UNION ALL
                 SELECT 0,
                    NULL::text,
                    NULL::bigint,
                    NULL::timestamp with time zone,
                    NULL::bigint,
                    NULL::timestamp with time zone,
                    _lineage.stay,
                    _lineage.life
                   FROM _lineage) both_kinds
        ), _lives AS (
         SELECT s.seq,
            s.kind,
            s.life,
            COALESCE(lead(s.seq) OVER w, s.replaced_seq, t.seq) AS to_seq,
            max(s.clock) OVER w AS valid_from,
            COALESCE(lead(s.clock) OVER w, s.replaced_at, t.clock) AS valid_to,
            max(
                CASE
                    WHEN ((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"id"'::text), 0) = 0)) THEN s.seq
                    ELSE NULL::bigint
                END) OVER w AS s0,
            max(
                CASE
                    WHEN ((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"name"'::text), 0) = 0)) THEN s.seq
                    ELSE NULL::bigint
                END) OVER w AS s1,
            max(
                CASE
                    WHEN ((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"price"'::text), 0) = 0)) THEN s.seq
                    ELSE NULL::bigint
                END) OVER w AS s2,
            max(
                CASE
                    WHEN ((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"made"'::text), 0) = 0)) THEN s.seq
                    ELSE NULL::bigint
                END) OVER w AS s3,
            max(
                CASE
                    WHEN ((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"photo"'::text), 0) = 0)) THEN s.seq
                    ELSE NULL::bigint
                END) OVER w AS s4,
            max(
                CASE
                    WHEN ((h_1._seq >= 1) AND (COALESCE(strpos(h_1._absent, '"ratio"'::text), 0) = 0)) THEN s.seq
                    ELSE NULL::bigint
                END) OVER w AS s5,
            max(
                CASE
                    WHEN ((h_1._seq >= 7) AND (COALESCE(strpos(h_1._absent, '"due"'::text), 0) = 0)) THEN s.seq
                    ELSE NULL::bigint
                END) OVER w AS s6
           FROM ((_traced s
             JOIN public.h_item h_1 ON ((h_1._seq = s.seq)))
             LEFT JOIN _truncates t ON ((t.era = (s.era + 1))))
          WHERE (s.seq > 0)
          WINDOW w AS (PARTITION BY s.life ORDER BY s.seq)
        )
 SELECT v.life AS _row,
    v.valid_from AS _valid_from,
        CASE
            WHEN (
            CASE
                WHEN ((g.since_csn IS NOT NULL) AND ((z._seq IS NULL) OR (z._csn > g.since_csn))) THEN g.since_time
                ELSE v.valid_to
            END < v.valid_from) THEN v.valid_from
            ELSE
            CASE
                WHEN ((g.since_csn IS NOT NULL) AND ((z._seq IS NULL) OR (z._csn > g.since_csn))) THEN g.since_time
                ELSE v.valid_to
            END
        END AS _valid_to,
    h._csn AS _from_csn,
        CASE
            WHEN ((g.since_csn IS NOT NULL) AND ((z._seq IS NULL) OR (z._csn > g.since_csn))) THEN g.since_csn
            ELSE z._csn
        END AS _to_csn,
    v.seq AS _from_seq,
    v.to_seq AS _to_seq,
    NULLIF(substr(((((((
        CASE
            WHEN (v.s0 IS NULL) THEN ',id'::text
            ELSE ''::text
        END ||
        CASE
            WHEN (v.s1 IS NULL) THEN ',name'::text
            ELSE ''::text
        END) ||
        CASE
            WHEN (v.s2 IS NULL) THEN ',price'::text
            ELSE ''::text
        END) ||
        CASE
            WHEN (v.s3 IS NULL) THEN ',made'::text
            ELSE ''::text
        END) ||
        CASE
            WHEN (v.s4 IS NULL) THEN ',photo'::text
            ELSE ''::text
        END) ||
        CASE
            WHEN (v.s5 IS NULL) THEN ',ratio'::text
            ELSE ''::text
        END) ||
        CASE
            WHEN (v.s6 IS NULL) THEN ',due'::text
            ELSE ''::text
        END), 2), ''::text) AS _unknown,
        CASE
            WHEN (v.s0 = v.seq) THEN h.id
            ELSE ( SELECT c.id
               FROM public.h_item c
              WHERE (c._seq = v.s0))
        END AS id,
        CASE
            WHEN (v.s1 = v.seq) THEN h.name
            ELSE ( SELECT c.name
               FROM public.h_item c
              WHERE (c._seq = v.s1))
        END AS name,
        CASE
            WHEN (v.s2 = v.seq) THEN h.price
            ELSE ( SELECT c.price
               FROM public.h_item c
              WHERE (c._seq = v.s2))
        END AS price,
        CASE
            WHEN (v.s3 = v.seq) THEN h.made
            ELSE ( SELECT c.made
               FROM public.h_item c
              WHERE (c._seq = v.s3))
        END AS made,
        CASE
            WHEN (v.s4 = v.seq) THEN h.photo
            ELSE ( SELECT c.photo
               FROM public.h_item c
              WHERE (c._seq = v.s4))
        END AS photo,
        CASE
            WHEN (v.s5 = v.seq) THEN h.ratio
            ELSE ( SELECT c.ratio
               FROM public.h_item c
              WHERE (c._seq = v.s5))
        END AS ratio,
        CASE
            WHEN (v.s6 = v.seq) THEN h.due
            ELSE ( SELECT c.due
               FROM public.h_item c
              WHERE (c._seq = v.s6))
        END AS due
   FROM (((_lives v
     JOIN public.h_item h ON ((h._seq = v.seq)))
     LEFT JOIN public.h_item z ON ((z._seq = v.to_seq)))
     LEFT JOIN ( SELECT min(
                CASE
                    WHEN (m._op = 'gap'::text) THEN substr(m._txid, 7, 17)
                    ELSE p._csn
                END) AS since_csn,
            min(
                CASE
                    WHEN (m._op = 'gap'::text) THEN m._commit_time
                    ELSE p._commit_time
                END) AS since_time,
            COALESCE(min(
                CASE
                    WHEN (m._op = 'gap'::text) THEN substr(m._txid, 26)
                    ELSE NULL::text
                END), 'the table was loaded again'::text) AS cause,
            min(
                CASE
                    WHEN (m._op = 'gap'::text) THEN m._seq
                    ELSE NULL::bigint
                END) AS gap_seq,
            max(
                CASE
                    WHEN (m._op = 'load'::text) THEN m._seq
                    ELSE NULL::bigint
                END) AS load_seq,
            max(
                CASE
                    WHEN (m._op = 'load'::text) THEN m._csn
                    ELSE NULL::text
                END) AS load_csn,
            max(
                CASE
                    WHEN (m._op = 'load'::text) THEN m._commit_time
                    ELSE NULL::timestamp with time zone
                END) AS load_time,
            m.first_seq
           FROM (( SELECT h_1._seq,
                    h_1._op,
                    h_1._csn,
                    h_1._txid,
                    h_1._commit_time,
                    ( SELECT e._seq
                           FROM public.h_item e
                          WHERE (e._seq < h_1._seq)
                          ORDER BY e._seq DESC
                         LIMIT 1) AS previous,
                    COALESCE(max(
                        CASE
                            WHEN (h_1._op = 'load'::text) THEN h_1._seq
                            ELSE NULL::bigint
                        END) OVER (ORDER BY h_1._seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), (0)::bigint) AS first_seq
                   FROM public.h_item h_1
                  WHERE ((h_1.id IS NULL) AND (h_1._op = ANY (ARRAY['truncate'::text, 'load'::text, 'gap'::text])) AND (h_1._op <> 'truncate'::text))) m
             LEFT JOIN public.h_item p ON ((p._seq = m.previous)))
          GROUP BY m.first_seq) g ON (((g.since_csn IS NOT NULL) AND (v.seq > g.first_seq) AND ((g.load_seq IS NULL) OR (v.seq < g.load_seq)))))
  WHERE (((g.since_csn IS NULL) OR (h._csn <= g.since_csn)) AND (v.kind <> ALL (ARRAY['O'::text, 'D'::text])) AND ((z._seq IS NULL) OR (z._commit_time <> h._commit_time) OR (COALESCE(z._csn, ''::text) <> COALESCE(h._csn, ''::text)) OR (COALESCE(z._txid, ''::text) <> COALESCE(h._txid, ''::text))));
CREATE FUNCTION public.h_item_asof_csn(anycompatible) RETURNS SETOF public.h_item_versions
    LANGUAGE plpgsql STABLE STRICT
    SET jit TO 'off'
    AS $_$#variable_conflict use_variable
DECLARE _cut bigint; _group text; _seal record; _gap record; _table regclass;
BEGIN
  IF (CASE WHEN ($1::text) ~ '/' THEN ($1::text)::pg_lsn - '0/0' WHEN ($1::text) ~ ':' THEN split_part(($1::text), ':', 1)::numeric * 1e20 + split_part(($1::text), ':', 2)::numeric ELSE ($1::text)::numeric END) < (CASE WHEN ('00000000/01D84809'::text) ~ '/' THEN ('00000000/01D84809'::text)::pg_lsn - '0/0' WHEN ('00000000/01D84809'::text) ~ ':' THEN split_part(('00000000/01D84809'::text), ':', 1)::numeric * 1e20 + split_part(('00000000/01D84809'::text), ':', 2)::numeric ELSE ('00000000/01D84809'::text)::numeric END) THEN RAISE 'the history up to that point has been pruned'; END IF;
  SELECT min(_seq) INTO _cut FROM "public"."h_item" WHERE _op NOT IN ('snapshot', 'gap') AND (CASE WHEN _csn ~ '/' THEN _csn::pg_lsn - '0/0' WHEN _csn ~ ':' THEN split_part(_csn, ':', 1)::numeric * 1e20 + split_part(_csn, ':', 2)::numeric ELSE _csn::numeric END) > (CASE WHEN ($1::text) ~ '/' THEN ($1::text)::pg_lsn - '0/0' WHEN ($1::text) ~ ':' THEN split_part(($1::text), ':', 1)::numeric * 1e20 + split_part(($1::text), ':', 2)::numeric ELSE ($1::text)::numeric END);
  FOR _gap IN SELECT * FROM (SELECT
    min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 7, 17) ELSE p._csn END) AS since_csn,
    min(CASE WHEN m._op = 'gap' THEN m._commit_time ELSE p._commit_time END) AS since_time,
    coalesce(min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 26) END), 'the table was loaded again') AS cause,
    min(CASE WHEN m._op = 'gap' THEN m._seq END) AS gap_seq, max(CASE WHEN m._op = 'load' THEN m._seq END) AS load_seq,
    max(CASE WHEN m._op = 'load' THEN m._csn END) AS load_csn,
    max(CASE WHEN m._op = 'load' THEN m._commit_time END) AS load_time, m.first_seq
  FROM (SELECT _seq, _op, _csn, _txid, _commit_time, (SELECT e._seq FROM "public"."h_item" e WHERE e._seq < h._seq ORDER BY e._seq DESC LIMIT 1) AS previous,
      coalesce(max(CASE WHEN _op = 'load' THEN _seq END)
        OVER (ORDER BY _seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS first_seq
    FROM "public"."h_item" h WHERE "id" IS NULL AND _op IN ('truncate', 'load', 'gap') AND _op <> 'truncate') m LEFT JOIN "public"."h_item" p ON p._seq = m.previous
  GROUP BY m.first_seq) _gaps WHERE load_seq IS NULL OR load_seq >= _cut LOOP
    IF _gap.since_csn IS NULL THEN RAISE 'the history begins later, with a snapshot'; END IF;
    IF (CASE WHEN ($1::text) ~ '/' THEN ($1::text)::pg_lsn - '0/0' WHEN ($1::text) ~ ':' THEN split_part(($1::text), ':', 1)::numeric * 1e20 + split_part(($1::text), ':', 2)::numeric ELSE ($1::text)::numeric END) > (CASE WHEN _gap.since_csn ~ '/' THEN _gap.since_csn::pg_lsn - '0/0' WHEN _gap.since_csn ~ ':' THEN split_part(_gap.since_csn, ':', 1)::numeric * 1e20 + split_part(_gap.since_csn, ':', 2)::numeric ELSE _gap.since_csn::numeric END) THEN RAISE 'the history has a gap after CSN %, because %', _gap.since_csn, _gap.cause; END IF;
  END LOOP;
  _cut := coalesce(_cut, 9223372036854775807);
  RETURN QUERY SELECT * FROM "public"."h_item_versions" WHERE _from_seq < _cut AND (_to_seq IS NULL OR _to_seq >= _cut);
END$_$;
CREATE FUNCTION public.h_item_asof_time(timestamp with time zone) RETURNS SETOF public.h_item_versions
    LANGUAGE plpgsql STABLE STRICT
    SET jit TO 'off'
    AS $_$#variable_conflict use_variable
DECLARE _cut bigint; _group text; _seal record; _gap record; _table regclass;
BEGIN
  SELECT o.group_name INTO STRICT _group FROM "trailkeep"."history_tables" o WHERE o.table_name = 'public.h_item';
  IF to_regclass('"trailkeep"."history_prunings"') IS NOT NULL THEN
    IF EXISTS (SELECT FROM "trailkeep"."history_prunings" p WHERE p.group_name = _group AND p.latest_commit > $1) THEN RAISE 'the history up to that point has been pruned'; END IF;
  END IF;
  FOR _seal IN SELECT s.table_name, s.first_seq, s.last_seq FROM "trailkeep"."history_seals" s
      WHERE s.group_name = _group AND s.kind = 'rows' AND s.latest_time > $1 ORDER BY s.first_seq LOOP
    EXIT WHEN _seal.first_seq > _cut;
    SELECT c.oid INTO _table FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE n.nspname || '.' || c.relname = _seal.table_name;
    IF _table IS NULL THEN RAISE 'history table % has been dropped', _seal.table_name; END IF;
    EXECUTE format('SELECT least(min(_seq), $2, $3) FROM %s WHERE _seq BETWEEN $1 AND $2 AND _commit_time > $4',
      _table) INTO _cut USING _seal.first_seq, _seal.last_seq, _cut, $1;
  END LOOP;
  FOR _gap IN SELECT * FROM (SELECT
    min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 7, 17) ELSE p._csn END) AS since_csn,
    min(CASE WHEN m._op = 'gap' THEN m._commit_time ELSE p._commit_time END) AS since_time,
    coalesce(min(CASE WHEN m._op = 'gap' THEN substr(m._txid, 26) END), 'the table was loaded again') AS cause,
    min(CASE WHEN m._op = 'gap' THEN m._seq END) AS gap_seq, max(CASE WHEN m._op = 'load' THEN m._seq END) AS load_seq,
    max(CASE WHEN m._op = 'load' THEN m._csn END) AS load_csn,
    max(CASE WHEN m._op = 'load' THEN m._commit_time END) AS load_time, m.first_seq
  FROM (SELECT _seq, _op, _csn, _txid, _commit_time, (SELECT e._seq FROM "public"."h_item" e WHERE e._seq < h._seq ORDER BY e._seq DESC LIMIT 1) AS previous,
      coalesce(max(CASE WHEN _op = 'load' THEN _seq END)
        OVER (ORDER BY _seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS first_seq
    FROM "public"."h_item" h WHERE "id" IS NULL AND _op IN ('truncate', 'load', 'gap') AND _op <> 'truncate') m LEFT JOIN "public"."h_item" p ON p._seq = m.previous
  GROUP BY m.first_seq) _gaps WHERE load_seq IS NULL OR load_seq >= _cut LOOP
    IF _gap.since_csn IS NULL THEN RAISE 'the history begins later, with a snapshot'; END IF;
    IF $1 > _gap.since_time THEN RAISE 'the history has a gap after CSN %, because %', _gap.since_csn, _gap.cause; END IF;
  END LOOP;
  _cut := coalesce(_cut, 9223372036854775807);
  RETURN QUERY SELECT * FROM "public"."h_item_versions" WHERE _from_seq < _cut AND (_to_seq IS NULL OR _to_seq >= _cut);
END$_$;
CREATE VIEW public.h_item_current AS
 SELECT h_item_versions._valid_from,
    h_item_versions._from_csn,
    h_item_versions._unknown,
    h_item_versions.id,
    h_item_versions.name,
    h_item_versions.price,
    h_item_versions.made,
    h_item_versions.photo,
    h_item_versions.ratio,
    h_item_versions.due
   FROM public.h_item_versions
  WHERE ((COALESCE(( SELECT
                CASE
                    WHEN (h._op = 'gap'::text) THEN (('use trailkeep asof, because the history ends in a gap'::text || substr(h._op, 1, 0)))::integer
                    ELSE 0
                END AS "case"
           FROM public.h_item h
          WHERE (h._seq = ( SELECT max(h_item._seq) AS max
                   FROM public.h_item
                  WHERE ((h_item.id IS NULL) AND (h_item._op = ANY (ARRAY['truncate'::text, 'load'::text, 'gap'::text])) AND (h_item._op <> 'truncate'::text))))), 0) = 0) AND (h_item_versions._to_seq IS NULL));
CREATE TABLE public.item (
    id integer NOT NULL,
    name character varying(5)
);
CREATE TABLE public.paper (
    id integer NOT NULL,
    body text
);
CREATE TABLE trailkeep.audit (
    group_name text,
    done_at timestamp(6) with time zone,
    action text,
    detail text,
    os_user text,
    database_user text,
    format bigint
);
CREATE TABLE trailkeep.checkpoint (
    group_name text NOT NULL,
    revision bigint,
    seqno bigint,
    rba bigint,
    csn text,
    commit_time timestamp(6) with time zone,
    written_at timestamp(6) with time zone,
    state text,
    format bigint
);
CREATE TABLE trailkeep.exceptions (
    group_name text NOT NULL,
    id bigint NOT NULL,
    recorded_at timestamp(6) with time zone,
    seqno bigint,
    rba bigint,
    csn text,
    txid text,
    source_table text,
    target_table text,
    map_number bigint,
    operation text,
    error_number text,
    message text,
    images text,
    excerpt bytea,
    closed_at timestamp(6) with time zone,
    closed_by text,
    format bigint
);
CREATE TABLE trailkeep.history_definitions (
    group_name text NOT NULL,
    table_name text NOT NULL,
    version bigint NOT NULL,
    first_seq bigint,
    definition text,
    format bigint
);
CREATE TABLE trailkeep.history_prunings (
    group_name text NOT NULL,
    table_name text NOT NULL,
    last_seq bigint,
    csn text,
    latest_commit timestamp(6) with time zone,
    resealed_seq bigint,
    first_entry bigint,
    format bigint
);
CREATE TABLE trailkeep.history_seals (
    group_name text NOT NULL,
    number bigint NOT NULL,
    kind text,
    table_name text,
    first_seq bigint,
    last_seq bigint,
    row_count bigint,
    latest_time timestamp(6) with time zone,
    detail text,
    digest text,
    keyed bigint,
    link text,
    format bigint
);
CREATE TABLE trailkeep.history_tables (
    table_name text NOT NULL,
    group_name text,
    source_table text,
    format bigint
);
CREATE TABLE trailkeep.history_views (
    table_name text NOT NULL,
    view_schema text,
    view_stem text,
    version bigint,
    format bigint
);
CREATE TABLE trailkeep.instantiation (
    source_table text NOT NULL,
    target_table text NOT NULL,
    csn text,
    set_at timestamp(6) with time zone,
    format bigint
);
CREATE TABLE trailkeep.maps (
    group_name text NOT NULL,
    source_table text NOT NULL,
    target_table text NOT NULL,
    range_number bigint NOT NULL,
    range_count bigint,
    range_columns text,
    managed bigint,
    split_at text,
    format bigint
);
INSERT INTO public.h_item VALUES (2, NULL, NULL, NULL, NULL, NULL, 5, 'delete', 'before', '00000000/01D84879', '734', '2027-01-02 11:21:03.407252+00', '["name","price","made","photo","ratio"]', NULL);
INSERT INTO public.h_item VALUES (NULL, NULL, NULL, NULL, NULL, NULL, 6, 'gap', 'after', '00000000/01D84918', 'after 00000000/01D84918: a column was added, with values', '2027-01-02 11:21:03.428846+00', '["id","name","price","made","photo","ratio"]', NULL);
INSERT INTO public.h_item VALUES (NULL, NULL, NULL, NULL, NULL, NULL, 7, 'load', 'after', '00000000/01D853F8', 'snapshot-16405', '2027-01-02 11:21:03.521277+00', '["id","name","price","made","photo","ratio","due"]', NULL);
INSERT INTO public.h_item VALUES (1, 'été', 2.25, '2026-03-01 12:00:00.25+00', '\x00ff', 0.1, 8, 'snapshot', 'after', '00000000/01D853F8', 'snapshot-16405', '2027-01-02 11:21:03.521277+00', NULL, '2026-04-01');
INSERT INTO public.h_item VALUES (3, 'too long', NULL, NULL, NULL, NULL, 9, 'insert', 'after', '00000000/01D85509', '738', '2027-01-02 11:21:03.572722+00', NULL, NULL);
INSERT INTO public.h_item VALUES (4, 'four', NULL, NULL, NULL, NULL, 10, 'insert', 'after', '00000000/01D85509', '738', '2027-01-02 11:21:03.572722+00', NULL, 'infinity');
INSERT INTO public.h_item VALUES (2, '', NULL, NULL, NULL, NULL, 3, 'snapshot', 'after', '00000000/01D84790', 'snapshot-16405', '2027-01-02 11:21:03.298986+00', NULL, NULL);
INSERT INTO public.h_item VALUES (1, 'été', 2.25, '2026-03-01 12:00:00.25+00', '\x00ff', 0.1, 4, 'snapshot', 'after', '00000000/01D84809', '733', '2027-01-02 11:21:03.351621+00', NULL, NULL);
INSERT INTO public.item VALUES (1, 'été');
INSERT INTO public.item VALUES (4, 'four');
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:03.845353+00', 'map added', 'public.item to h_item', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:03.845686+00', 'map added', 'public.item to item', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:03.845798+00', 'map added', 'public.paper to paper', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:03.848375+00', 'load', 'public.paper into public.paper', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:03.875438+00', 'load', 'public.item into public.item', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:03.883158+00', 'load', 'public.item into public.item', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:04.221975+00', 'skip', 'Group shop skips the transaction at dirdat/tr000000004, RBA 913: CSN 00000000/01DE55E9, id 764
Not to be applied: 1 transaction with 1 change, CSN 00000000/01DE55E9, committed 2027-01-02T11:21:04.081871Z
  public.item: 1 change
Managed history loses this transaction for good: a retry cannot add it.', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.audit VALUES ('shop', '2027-01-02 11:21:04.365448+00', 'instantiation set', 'public.paper to paper at CSN 0/1DE6920', 'user@host', 'postgres', 1);
INSERT INTO trailkeep.checkpoint VALUES ('shop', 5, 4, 1120, '00000000/01DE55E9', '2027-01-02 11:21:04.081871+00', '2027-01-02 11:21:04.222275+00', '{"format":1,"revision":4,"cursor":{"seqno":4,"rba":1120,"file_identity":"212665648864118387-4-ed33042dd0d60c90","last_record_hash":14629241508458565524,"given_up_below":0},"trail":"/srv/sample/dirdat/tr","csn":"00000000/01DE55E9","ids_at_csn":["764"],"commit_time":"2027-01-02T11:21:04.081871Z","expects_repeats":false,"rereading":false,"start":{"csn":null,"after_csn":false,"time":null},"next_history_seq":11,"next_exception_id":4,"totals":{"transactions":8,"changes":8,"skipped":1,"inserts":9,"updates":2,"deletes":2,"discarded":1},"written_at":"2027-01-02T11:21:04.222275Z"}', 1);
INSERT INTO trailkeep.exceptions VALUES ('shop', 1, '2027-01-02 11:21:03.883468+00', 3, 913, '00000000/01D85509', '738', 'public.item', 'public.item', 0, 'INSERT', '12899', 'column name (character varying(5)): a value of 8 characters is too long', '{"before":null,"after":{"id":"3","name":"too long","price":null,"made":null,"photo":null,"ratio":null,"due":null}}', '\x460000823000004f3000000847470d0a544c0a0d3100000200053300000802f38a47e87173373400000f000d7572693a747261696c6b6565703600000d000b7472303030303030303033370000010138000004000000033200001033000004000000003b000004000000013300000f3000000b0009545241494c4b4545505a0000824701006b48000023450000410038aa0102f38a47e870f2f2000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005a01006b470102454800002e450000410207aa0202f38a47e870f2f20000000000000000000100010352000000017075626c69632e6974656d00440002073040000002010100000200010200000a010000060100000200010340000001e70007003e0030000269640084000000040000000c00000004000000040000000000000000ffffffff0017000000000000000000000023000a544b01696e7465676572003d003200046e616d650040000000000000000000000000000000000000000000000000ffffffff00190000000000000000000000220007544b017465787400460033000570726963650040000000320000003200000032000000320000000000000000ffffffff06a4000200000000000000000022000f544b016e756d6572696328382c32290051003200046d61646500c0000000210000002100000021000000210000000000000000ffffffff04a0000000000006000000000022001b544b0174696d657374616d7020776974682074696d65207a6f6e65003f0033000570686f746f0040000000000000000000000000000000000000000000000000ffffffff00110004000000000000000000220008544b016279746561004a00330005726174696f008f000000080000001800000008000000080000000000000000ffffffff02bd0000000000000000000000220013544b01646f75626c6520707265636973696f6e003c0031000364756500c00000000a0000000a0000000a0000000a0000000000000000ffffffff043a0000000000020000000000220007544b01646174655a010245470100d348000024450c0041006f05ff02f38a47e870f2f200000000000000000000000003520000000100014400006f000000060000000000030001000c00000008746f6f206c6f6e6700020004ffff000000030023ffff313930302d30312d30313a30303a30303a30302e303030303030303030202b303000040004ffff00000005000affff00000000000000000006000cffff313930302d30312d30315400001c4c00001130303030303030302f3031443835353039360000033733386b00000c544b010000000000e9d9ac925a0100d3', NULL, NULL, 1);
INSERT INTO trailkeep.exceptions VALUES ('shop', 2, '2027-01-02 11:21:04.221583+00', 4, 913, '00000000/01DE55E9', '764', 'public.item', 'public.h_item', 0, 'INSERT', NULL, 'skipped with `trailkeep skip`', '{"before":null,"after":{"id":"5","name":"five","price":null,"made":null,"photo":null,"ratio":null,"due":"2026-04-01"}}', '\x460000823000004f3000000847470d0a544c0a0d3100000200053300000802f38a47e87946733400000f000d7572693a747261696c6b6565703600000d000b7472303030303030303034370000010138000004000000043200001033000004000000003b000004000000013300000f3000000b0009545241494c4b4545505a0000824701006b48000023450000410038aa0102f38a47e878b7cf000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005a01006b470102454800002e450000410207aa0202f38a47e878b7cf0000000000000000000100010352000000017075626c69632e6974656d00440002073040000002010100000200010200000a010000060100000200010340000001e70007003e0030000269640084000000040000000c00000004000000040000000000000000ffffffff0017000000000000000000000023000a544b01696e7465676572003d003200046e616d650040000000000000000000000000000000000000000000000000ffffffff00190000000000000000000000220007544b017465787400460033000570726963650040000000320000003200000032000000320000000000000000ffffffff06a4000200000000000000000022000f544b016e756d6572696328382c32290051003200046d61646500c0000000210000002100000021000000210000000000000000ffffffff04a0000000000006000000000022001b544b0174696d657374616d7020776974682074696d65207a6f6e65003f0033000570686f746f0040000000000000000000000000000000000000000000000000ffffffff00110004000000000000000000220008544b016279746561004a00330005726174696f008f000000080000001800000008000000080000000000000000ffffffff02bd0000000000000000000000220013544b01646f75626c6520707265636973696f6e003c0031000364756500c00000000a0000000a0000000a0000000a0000000000000000ffffffff043a0000000000020000000000220007544b01646174655a010245470100cf48000024450c0041006b05ff02f38a47e878b7cf00000000000000000000000003520000000100014400006b0000000600000000000500010008000000046669766500020004ffff000000030023ffff313930302d30312d30313a30303a30303a30302e303030303030303030202b303000040004ffff00000005000affff00000000000000000006000c0000323032362d30342d30315400001c4c00001130303030303030302f3031444535354539360000033736346b00000c544b010000000000cd2d88a95a0100cf', NULL, NULL, 1);
INSERT INTO trailkeep.exceptions VALUES ('shop', 3, '2027-01-02 11:21:04.221583+00', 4, 913, '00000000/01DE55E9', '764', 'public.item', 'public.item', 0, 'INSERT', NULL, 'skipped with `trailkeep skip`', '{"before":null,"after":{"id":"5","name":"five","price":null,"made":null,"photo":null,"ratio":null,"due":"2026-04-01"}}', '\x460000823000004f3000000847470d0a544c0a0d3100000200053300000802f38a47e87946733400000f000d7572693a747261696c6b6565703600000d000b7472303030303030303034370000010138000004000000043200001033000004000000003b000004000000013300000f3000000b0009545241494c4b4545505a0000824701006b48000023450000410038aa0102f38a47e878b7cf000000000000000000010000035200000001004400003830000034010000020001020000240100000400000000020000040000000103000002000004000002000005000004000000000300000200005a01006b470102454800002e450000410207aa0202f38a47e878b7cf0000000000000000000100010352000000017075626c69632e6974656d00440002073040000002010100000200010200000a010000060100000200010340000001e70007003e0030000269640084000000040000000c00000004000000040000000000000000ffffffff0017000000000000000000000023000a544b01696e7465676572003d003200046e616d650040000000000000000000000000000000000000000000000000ffffffff00190000000000000000000000220007544b017465787400460033000570726963650040000000320000003200000032000000320000000000000000ffffffff06a4000200000000000000000022000f544b016e756d6572696328382c32290051003200046d61646500c0000000210000002100000021000000210000000000000000ffffffff04a0000000000006000000000022001b544b0174696d657374616d7020776974682074696d65207a6f6e65003f0033000570686f746f0040000000000000000000000000000000000000000000000000ffffffff00110004000000000000000000220008544b016279746561004a00330005726174696f008f000000080000001800000008000000080000000000000000ffffffff02bd0000000000000000000000220013544b01646f75626c6520707265636973696f6e003c0031000364756500c00000000a0000000a0000000a0000000a0000000000000000ffffffff043a0000000000020000000000220007544b01646174655a010245470100cf48000024450c0041006b05ff02f38a47e878b7cf00000000000000000000000003520000000100014400006b0000000600000000000500010008000000046669766500020004ffff000000030023ffff313930302d30312d30313a30303a30303a30302e303030303030303030202b303000040004ffff00000005000affff00000000000000000006000c0000323032362d30342d30315400001c4c00001130303030303030302f3031444535354539360000033736346b00000c544b010000000000cd2d88a95a0100cf', NULL, NULL, 1);
INSERT INTO trailkeep.history_definitions VALUES ('shop', 'public.h_item', 1, 1, '*+- Defgen version 4.0, Encoding UTF-8
*
Character set ID: UTF-8
National character set ID: UTF-16
TimeZone: 
*
Definition for table public.item
Record length: 95
Syskey: 0
Columns: 6
id    132     12 0  0 0 1 0      4      4      4 0 0 0 0 1 0 1  0   23    -1
*trailkeep-1 type integer
name   64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  0   25    -1
*trailkeep-1 type text
price  64     50 0  0 0 1 0     50     50     50 0 0 0 0 1 0 0  2 1700    -1
*trailkeep-1 type numeric(8,2)
made  192     33 0  0 0 1 0     33     33     33 0 6 0 0 1 0 0  0 1184    -1
*trailkeep-1 type timestamp with time zone
photo  64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  4   17    -1
*trailkeep-1 type bytea
ratio 143     24 0  0 0 1 0      8      8      8 0 0 0 0 1 0 0  0  701    -1
*trailkeep-1 type double precision
End of definition
', 1);
INSERT INTO trailkeep.history_definitions VALUES ('shop', 'public.h_item', 2, 7, '*+- Defgen version 4.0, Encoding UTF-8
*
Character set ID: UTF-8
National character set ID: UTF-16
TimeZone: 
*
Definition for table public.item
Record length: 105
Syskey: 0
Columns: 7
id    132     12 0  0 0 1 0      4      4      4 0 0 0 0 1 0 1  0   23    -1
*trailkeep-1 type integer
name   64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  0   25    -1
*trailkeep-1 type text
price  64     50 0  0 0 1 0     50     50     50 0 0 0 0 1 0 0  2 1700    -1
*trailkeep-1 type numeric(8,2)
made  192     33 0  0 0 1 0     33     33     33 0 6 0 0 1 0 0  0 1184    -1
*trailkeep-1 type timestamp with time zone
photo  64      0 0  0 0 1 0      0      0      0 0 0 0 0 1 0 0  4   17    -1
*trailkeep-1 type bytea
ratio 143     24 0  0 0 1 0      8      8      8 0 0 0 0 1 0 0  0  701    -1
*trailkeep-1 type double precision
due   192     10 0  0 0 1 0     10     10     10 0 2 0 0 1 0 0  0 1082    -1
*trailkeep-1 type date
End of definition
', 1);
INSERT INTO trailkeep.history_prunings VALUES ('shop', 'public.h_item', 4, '00000000/01D84809', '2027-01-02 11:21:03.351621+00', 6, 5, 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 1, 'definition', 'public.h_item', 1, 0, 0, '1970-01-01 00:00:00+00', 'version 1', '95aab23ab2cd8e17a7ff4e03ec8150c1489fff55349c8c3e4f882184d3737d3d', 0, 'ff11833fa4f57e3fb2c1c83aa379241efcedf7910aeda1f489c152b48c179a5a', 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 2, 'rows', 'public.h_item', 1, 6, 6, '2027-01-02 11:21:03.428846+00', 'CSN 00000000/01D84790 to 00000000/01D84918', '2dfc441717bb240ae0c750e2feffe47fe6e8363c7d36ffe195ee04d77f75ad69', 0, 'f7ca03adcf10868e3ac1e6a4008d694960eb34a705c0f5ebafd6ab89b5c1c2dd', 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 3, 'definition', 'public.h_item', 7, 0, 0, '1970-01-01 00:00:00+00', 'version 2', 'dff6787e48b6bba855c44c3ab9c9af2c155d0050504f63ed4ce6e38d74f2de7e', 0, 'b75367dddd34704e1bd952df4b8d4f1d0c348642e4d7872c5a004a5340269ea2', 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 4, 'rows', 'public.h_item', 7, 10, 4, '2027-01-02 11:21:03.572722+00', 'CSN 00000000/01D853F8 to 00000000/01D85509', '2c357480d470d9ba4e4590ecb594b1d4d77b5e6de18b4eb145476a3f47c8edc8', 0, '1f40ae9dd956201dcf21f02381bfde4a458f2b3c9e3d1d00efce11b927930938', 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 5, 'baseline', 'public.h_item', 3, 4, 2, '2027-01-02 11:21:03.351621+00', 'CSN 00000000/01D84790 to 00000000/01D84809', 'c948165287ff6f0d6ae3c25d4d5c6b55fd74a72c40158d15b0d9fa77367b4189', 0, '96b99fb0cc8a26f5485407ae6d6f8ae651f76210b71687d28d4c512770368f76', 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 6, 'baseline', 'public.h_item', 5, 6, 2, '2027-01-02 11:21:03.428846+00', 'CSN 00000000/01D84879 to 00000000/01D84918', 'e20ebedd825e877e098a59c415d71fd08fc00670e05262976c11bfb69d2a794a', 0, '5297c9a37cef5adf6a25317847cda15683e66c3f98839d4155d85257eeee9dcb', 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 7, 'prune', 'public.h_item', 0, 4, 4, '2027-01-02 11:21:04.025655+00', 'up to CSN 00000000/01D84809 and 2027-01-02T11:21:03.351621Z', '8ddae9428a9aa6bdc1b037cb1b91e1c3afefa7ce64d561d55f1f9f58d1839f72', 0, '9c1c19796a9f018b9c32a06ba5f3533423121d9ce58fb0ce30769fcf774b91f2', 1);
INSERT INTO trailkeep.history_seals VALUES ('shop', 8, 'skip', '', 0, 0, 0, '2027-01-02 11:21:04.219956+00', 'from file 3, RBA 1297 to file 4, RBA 1120', '', 0, '54135d7acaa8f7f25fa8d6c239b89b9fb4d16ecdb9a4af8ae2240da0fb1b9610', 1);
INSERT INTO trailkeep.history_tables VALUES ('public.h_item', 'shop', 'public.item', 1);
INSERT INTO trailkeep.history_views VALUES ('public.h_item', 'public', 'h_item', 2, 1);
INSERT INTO trailkeep.instantiation VALUES ('public.paper', 'paper', '0/1DE6920', '2027-01-02 11:21:04.351284+00', 1);
INSERT INTO trailkeep.maps VALUES ('shop', 'public.item', 'h_item', 1, 1, '', 1, '', 1);
INSERT INTO trailkeep.maps VALUES ('shop', 'public.item', 'item', 1, 1, '', 0, '', 1);
INSERT INTO trailkeep.maps VALUES ('shop', 'public.paper', 'paper', 1, 1, '', 0, '', 1);
ALTER TABLE ONLY public.item
    ADD CONSTRAINT item_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.paper
    ADD CONSTRAINT paper_pkey PRIMARY KEY (id);
ALTER TABLE ONLY trailkeep.checkpoint
    ADD CONSTRAINT checkpoint_pkey PRIMARY KEY (group_name);
ALTER TABLE ONLY trailkeep.exceptions
    ADD CONSTRAINT exceptions_pkey PRIMARY KEY (group_name, id);
ALTER TABLE ONLY trailkeep.history_definitions
    ADD CONSTRAINT history_definitions_pkey PRIMARY KEY (group_name, table_name, version);
ALTER TABLE ONLY trailkeep.history_prunings
    ADD CONSTRAINT history_prunings_pkey PRIMARY KEY (group_name, table_name);
ALTER TABLE ONLY trailkeep.history_seals
    ADD CONSTRAINT history_seals_pkey PRIMARY KEY (group_name, number);
ALTER TABLE ONLY trailkeep.history_tables
    ADD CONSTRAINT history_tables_pkey PRIMARY KEY (table_name);
ALTER TABLE ONLY trailkeep.history_views
    ADD CONSTRAINT history_views_pkey PRIMARY KEY (table_name);
ALTER TABLE ONLY trailkeep.instantiation
    ADD CONSTRAINT instantiation_pkey PRIMARY KEY (source_table, target_table);
ALTER TABLE ONLY trailkeep.maps
    ADD CONSTRAINT maps_pkey PRIMARY KEY (group_name, source_table, target_table, range_number);
CREATE INDEX trailkeep_19670f8e5043b9da ON public.h_item USING btree (id);
CREATE UNIQUE INDEX trailkeep_cb397e87e666175b ON public.h_item USING btree (_seq);
