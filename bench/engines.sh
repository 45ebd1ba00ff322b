#!/bin/bash
# What the paths for SQLite and MariaDB share.
# shellcheck disable=SC2154 # bench/run sets what this uses

# orders_tables TIME_TYPE
orders_tables() {
  local columns="customer int, quantity int, total decimal(12, 2), status varchar(16), note varchar(64),
    created_at $1, updated_at $1"
  echo "CREATE TABLE orders (id integer PRIMARY KEY, $columns);
    CREATE TABLE orders_log (id integer, $columns, op varchar(16), image varchar(6), csn bigint, committed_at $1);"
}

sorted_sum() { LC_ALL=C sort | cksum; }

declare -A sums
prepare_sums() {
  local changes_file=$work/orders/changes.tsv
  sums[history]=$(sorted_sum <"$changes_file")
  sums[managed]=$(cut -f 1-8,11 "$changes_file" | sorted_sum)
  sums[replica]=$(tac "$changes_file" | awk -F '\t' '!seen[$1]++ && $9 != "DELETE"' | cut -f 1-8 | sorted_sum)
}

# expect_result history|managed|replica COMMAND...: which prints the rows.
expect_result() { [[ $("${@:2}" | sorted_sum) == "${sums[$1]}" ]] || die "the rows of $2 are wrong for $1"; }
