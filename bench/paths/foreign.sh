#!/bin/bash
# A replica with a foreign key at each end, against logical replication. By default neither checks them.
# shellcheck disable=SC2154 # bench/run sets what this uses

prepare_foreign() {
  need_played_source
  reset_target
  sql "$target_url" -c 'CREATE TABLE customers (id int PRIMARY KEY); INSERT INTO customers SELECT generate_series(0, 99999);
    ALTER TABLE orders ADD FOREIGN KEY (customer) REFERENCES customers; ANALYZE customers'
}

with_order_lines() {
  reset_target
  sql "$target_url" -c 'CREATE TABLE order_lines (id bigint REFERENCES orders, line int, PRIMARY KEY (id, line))'
  "$@"
  expect_rows 'TABLE orders' 'TABLE expected_orders'
  sql "$target_url" -c 'DROP TABLE order_lines'
}

round_foreign() {
  with_order_lines run_trailkeep foreign replica
  with_order_lines run_logical_replication foreign_logical
}

report_foreign() {
  sql "$target_url" -c 'DROP TABLE customers CASCADE'
  report 'Replica with foreign keys, against logical replication' foreign foreign_logical 1
}
