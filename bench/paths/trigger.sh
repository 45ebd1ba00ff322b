#!/bin/bash
# History in the user's own table, against logical replication with a trigger that writes it.
# shellcheck disable=SC2154 # bench/run sets what this uses

prepare_trigger() { need_played_source; }

round_trigger() {
  run_history logged
  reset_target
  sql "$target_url" -c 'CREATE TRIGGER logs AFTER INSERT OR UPDATE OR DELETE ON orders FOR EACH ROW
    EXECUTE FUNCTION log_change(); ALTER TABLE orders ENABLE REPLICA TRIGGER logs'
  run_logical_replication trigger
  expect_rows 'SELECT id FROM orders_log' 'SELECT id FROM changes'
  sql "$target_url" -c 'DROP TRIGGER logs ON orders'
}

report_trigger() { report 'History, against logical replication with a trigger' logged trigger 10; }
