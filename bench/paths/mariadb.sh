#!/bin/bash
# MariaDB, against LOAD DATA of a row for each change. InnoDB syncs each commit.
# shellcheck disable=SC2154 # bench/run sets what this uses

# shellcheck source=bench/engines.sh
source bench/engines.sh

prepare_mariadb() {
  prepare_sums
  mariadb_url=$(scripts/server start mariadb "$work/mariadb" innodb_buffer_pool_size=2G innodb_log_file_size=1G)
  maria=(mariadb --no-defaults --socket "$work/mariadb/socket" --user root --batch --quick --skip-column-names --execute)
}

new_mariadb() {
  rm -rf "$work/state"
  "${maria[@]}" "DROP DATABASE IF EXISTS audit; DROP DATABASE test; CREATE DATABASE test; USE test;
    $(orders_tables 'datetime(6)')"
}

# mariadb_rows history|managed|replica
mariadb_rows() {
  local -A rest=([history]=', op, image, csn, committed_at FROM test.orders_log' [managed]=', _csn FROM audit.orders'
    [replica]='FROM test.orders')
  "${maria[@]}" "SELECT id, customer, quantity, total, status, note, created_at, updated_at ${rest[$1]}"
}

round_mariadb() {
  local kind
  for kind in history replica managed; do
    new_mariadb
    run_trailkeep "mariadb_$kind" $kind orders "$mariadb_url"
    expect_result $kind mariadb_rows $kind
  done
  rm -f "$work/mariadb/managed.tsv"
  "${maria[@]}" "SELECT * FROM audit.orders INTO OUTFILE '$work/mariadb/managed.tsv'; TRUNCATE audit.orders"
  timed load_managed "${maria[@]}" "LOAD DATA INFILE '$work/mariadb/managed.tsv' INTO TABLE audit.orders"
  new_mariadb
  timed load_data "${maria[@]}" "LOAD DATA INFILE '$work/orders/changes.tsv' INTO TABLE test.orders_log"
  expect_result history mariadb_rows history
}

report_mariadb() {
  report 'MariaDB: history, against LOAD DATA' mariadb_history load_data 0.8
  report 'MariaDB: replica, against the same' mariadb_replica load_data
  report 'MariaDB: managed history, against LOAD DATA with the same indexes' mariadb_managed load_managed
}
