#!/bin/bash
# The cases of bench/wide that apply a trail. "Plain" is the same number of changes to one table of eight columns:
# 50% inserts, 40% updates and 10% deletes of whole rows, five to a transaction.
# shellcheck disable=SC2154,SC2034

# against_copy TITLE NAME [KEY:VALUE]...
against_copy() {
  history "${@:2}"
  copy "$2_copy"
  row "$1" "$2" 'Binary COPY' "$2_copy"
}

# plain history|replica CHANGES
plain() {
  workload "$2"
  "$1" "plain_$1"
}

case_columns() {
  workload "$(scaled 50000)" columns=200
  against_copy '200 columns, history' history
  replica replica
  row '200 columns, replica' replica 'Binary COPY of its history' history_copy
}

# halves NAME: applies the trail to managed history in two runs.
halves() {
  fresh_target
  group 'history: w.*'
  until_mark apply "$1_first"
  sql "$url" -c CHECKPOINT
  apply "$1_later"
  expect_rows history
}

case_tables() {
  local half tables=1
  half=$(($(scaled 40000) * 5))
  workload $((2 * half)) mark="$half"
  halves one
  replica one_replica
  tables=1000
  workload $((2 * half)) mark="$half" tables=$tables
  halves many
  replica many_replica
  row '1,000 tables in turn, managed history, creating them' many_first 'One table' one_first "$half"
  row 'The same, in a later run' many_later 'One table' one_later "$half"
  row '1,000 tables in turn, replica' many_replica 'One table' one_replica
}

case_transactions() {
  local size
  size=$(scaled 1000000)
  plain replica "$size"
  workload "$size" transaction=1
  against_copy 'One-row transactions, history' small
  replica small_replica
  row 'One-row transactions, replica' small_replica Plain plain_replica
  workload "$size" transaction="$size"
  against_copy "One transaction of $size rows, history" large
  replica large_replica
  row "One transaction of $size rows, replica" large_replica Plain plain_replica
}

case_sparse() {
  local size
  size=$(scaled 200000)
  workload "$size" columns=30
  replica whole
  workload "$size" columns=30 sparse=3
  against_copy 'Updates of any 3 columns in 30, history' sparse
  replica sparse_replica
  row 'Updates of any 3 columns in 30, replica' sparse_replica 'Whole rows' whole
}

case_hot() {
  plain replica "$(scaled 500000)"
  workload "$changes" inserts=1 deletes=0 hot=10
  replica hot
  row 'Hot keys: 99% updates of 10 rows, replica' hot Plain plain_replica
}

case_expressions() {
  local extra=', label text, total numeric(20, 2), share numeric(20, 4), size text, day text, age int, digits text'
  workload "$(scaled 500000)"
  against_copy 'Seven expressions and a filter, history' expressions \
    "filter: \"c2 >= 0 AND @STRLEN(c1) > 0 AND @RANGE(1, 1, id)\"" 'colmap:' \
    "  label: \"@STRCAT(@STRUP(@STREXT(c1, 1, 8)), '-', @STRSUB(c5, 'order', 'no.'))\"" \
    '  total: "c2 * c3 + c7 - 1.5"' \
    '  share: "c3 / (c6 + 1)"' \
    "  size: \"@EVAL(c3 < 1000, 'small', c3 < 50000, 'middle', 'large')\"" \
    "  day: \"@DATE('DD/MM/YYYY', 'YYYY-MM-DD HH:MI:SS', c4)\"" \
    "  age: \"@DATEDIFF('DD', c4, '2030-01-01')\"" \
    '  digits: "@STRNUM(c2, RIGHTZERO, 8)"'
  expect_sql "SELECT count(*) FROM w.t0 WHERE (label, total, share, size, day, age, digits) = (
    upper(left(c1, 8)) || '-' || replace(c5, 'order', 'no.'), c2 * c3 + c7 - 1.5, round(c3 / (c6 + 1), 4),
    CASE WHEN c3 < 1000 THEN 'small' WHEN c3 < 50000 THEN 'middle' ELSE 'large' END, to_char(c4, 'DD/MM/YYYY'),
    extract(day FROM '2030-01-01' - c4), lpad(c2::text, 8, '0'))" "$changes"
}

case_sqlexec() {
  sql "$url" -c 'DROP TABLE IF EXISTS cities' -c 'CREATE TABLE cities (zip int PRIMARY KEY, name text)' \
    -c "INSERT INTO cities SELECT n, 'city ' || n FROM generate_series(0, 99999) AS n" -c 'ANALYZE cities'
  workload "$(scaled 50000)"
  extra=', city text' history sqlexec 'colmap: {city: lookup.name}' \
    'sqlexec: [{id: lookup, query: "SELECT name FROM cities WHERE zip = :zip", params: {zip: c2}}]'
  expect_sql "SELECT count(*) FROM w.t0 WHERE city = 'city ' || c2" "$changes"
  printf '%s\n' '\set zip random(0, 99999)' 'SELECT name FROM cities WHERE zip = :zip' >"$work/lookup.sql"
  timed lookups pgbench --no-vacuum --protocol prepared --transactions "$changes" --file "$work/lookup.sql" "$url"
  row 'A SQLEXEC look-up for each row, history' sqlexec "pgbench's look-ups alone" lookups
}

# discarding history|replica NAME SETTING
discarding() {
  workload "$changes" "$3"
  "$1" "$2" 'reperror: {default: discard}'
  expect_sql 'SELECT count(*) FROM trailkeep.exceptions' "$faults"
}

case_discards() {
  plain history "$(scaled 200000)"
  plain replica "$changes"
  discarding replica collisions collisions=1
  row '1% discards, duplicates and missing rows, replica' collisions Plain plain_replica
  discarding replica too_long too_long=1
  row '1% discards, text too long, replica' too_long Plain plain_replica
  discarding history too_long_history too_long=1
  row '1% discards, text too long, history' too_long_history Plain plain_history
}

case_charsets() {
  workload "$(scaled 500000)" charset=1003 'word=Größe à 5 €'
  against_copy 'A trail in windows-1252, history' single_byte
  workload "$changes" charset=5024 word=注文番号と品名
  against_copy 'A trail in Shift JIS, history' multi_byte
  workload "$changes" charset=2 word=order
  against_copy 'A trail in UTF-16, history' utf16
}

case_distant() {
  plain replica "$(scaled 500000)"
  local port=${url##*:} relay_port via
  port=${port%/*}
  read -r relay_port < <(exec setpriv --pdeathsig TERM "$bin/bench_wide_relay" "$port" 5000)
  local relay=$!
  via=${url/:$port/:$relay_port}
  against_copy 'A target 5 ms away and back, history' history
  replica replica
  row 'A target 5 ms away and back, replica' replica 'On loopback' plain_replica
  kill "$relay"
}
