#!/bin/bash
# History in the user's own table, against binary COPY and against logical replication with a trigger.
# shellcheck disable=SC2154 # bench/run sets what this uses

prepare_history() { need_played_source; }

round_history() {
  reset_target
  run_trailkeep history history
  expect_rows 'TABLE orders_log' 'TABLE expected_orders_log'
  run_copy history_copy orders_log
  timed decode "$bin/bench_decode" "$work/orders/tr"

  reset_target
  sql "$target_url" -c 'CREATE TRIGGER logs AFTER INSERT OR UPDATE OR DELETE ON orders FOR EACH ROW
    EXECUTE FUNCTION log_change(); ALTER TABLE orders ENABLE REPLICA TRIGGER logs'
  run_logical_replication trigger
  expect_rows 'SELECT id FROM orders_log' 'SELECT id FROM changes'
  sql "$target_url" -c 'DROP TRIGGER logs ON orders'
}

report_history() {
  report 'History, against binary COPY' history history_copy 0.9
  report 'History, against logical replication with a trigger' history trigger 10
  report 'Decoding alone, against binary COPY' decode history_copy
}
