#!/bin/bash
# SQLite, against a program that only runs prepared statements. Both use WAL and synchronous = FULL.
# shellcheck disable=SC2154 # bench/run sets what this uses

# shellcheck source=bench/engines.sh
source bench/engines.sh

prepare_sqlite() { prepare_sums; }

new_sqlite() {
  rm -rf "$work/state" "$work"/sqlite.db*
  sqlite3 "$work/sqlite.db" "$(orders_tables timestamp)"
  sync
}

# sqlite_rows history|managed|replica
sqlite_rows() {
  local -A rest=([history]=', op, image, csn, substr(committed_at, 1, 26) FROM orders_log'
    [managed]=', _csn FROM orders' [replica]='FROM orders')
  sqlite3 -tabs "$work/sqlite.db" "SELECT id, customer, quantity, printf('%.2f', total), status, note,
    substr(created_at, 1, 26), substr(updated_at, 1, 26) ${rest[$1]}"
}

round_sqlite() {
  local kind
  for kind in history replica; do
    new_sqlite
    run_trailkeep "sqlite_$kind" $kind orders "sqlite:$work/sqlite.db"
    expect_result $kind sqlite_rows $kind
    new_sqlite
    timed "sqlite_${kind}_peer" "$bin/bench_sqlite_peer" "$work/sqlite.db" "$work/orders/changes.tsv" $kind
    expect_result $kind sqlite_rows $kind
  done
  new_sqlite
  sqlite3 "$work/sqlite.db" 'DROP TABLE orders'
  run_trailkeep sqlite_managed managed orders "sqlite:$work/sqlite.db"
  expect_result managed sqlite_rows managed
}

report_sqlite() {
  report 'SQLite: history, against prepared statements' sqlite_history sqlite_history_peer 0.8
  report 'SQLite: replica, against prepared statements' sqlite_replica sqlite_replica_peer 0.8
  report 'SQLite: managed history, against those for history with no index' sqlite_managed sqlite_history_peer
}
