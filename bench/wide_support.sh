#!/bin/bash
# What the cases of bench/wide share. A NAME names a measurement.
# shellcheck disable=SC2154

scaled() { echo $(($1 * percent / 100)); }

# workload CHANGES [SETTING=VALUE]...: makes it the current one, and writes it if it is new. See wide_workload.cpp.
workload() {
  changes=$1
  folder=$work/$(cksum <<<"$*" | cut -d ' ' -f 1)
  if [[ ! -d $folder ]]; then
    mkdir "$folder"
    "$bin/bench_wide_workload" "$folder" "changes=$1" "${@:2}"
  fi
  # shellcheck source=/dev/null
  source "$folder/facts.sh"
  file=$folder/tr000000000
  columns=$(<"$folder/columns.sql")
}

# until_mark COMMAND...: runs it while the trail ends at the workload's mark.
until_mark() {
  tail -c "+$((mark + 1))" "$file" >"$work/rest"
  truncate -s "$mark" "$file"
  "$@"
  cat "$work/rest" >>"$file"
}

# each_table SQL: runs it for each of the workload's `tables`, with its number for %s.
tables=1
each_table() { for ((n = 0; n < tables; n++)); do echo "${1//%s/$n};"; done | sql "$url"; }

# fresh_target [COLUMNS]: with nothing in it but the tables w.t0, w.t1, ..., if their columns are given.
fresh_target() {
  rm -rf "$work/state"
  sql "$url" -c 'DROP SCHEMA IF EXISTS trailkeep, w CASCADE' -c 'CREATE SCHEMA w'
  (($# == 0)) || each_table "CREATE TABLE w.t%s ($1)"
  sql "$url" -c CHECKPOINT
}

# group KEY:VALUE...: writes the group's file, with one map for all tables.
group() {
  printf '%s\n' 'group: wide' "trail: $folder/tr" "target: ${via:-$url}" 'maps:' '  - source: S.*' "${@/#/    }" \
    >"$work/wide.yaml"
}

# apply NAME [OPTION]...
apply() { timed "$1" "$bin/trailkeep" run "$work/wide.yaml" --once "${@:2}"; }

# expect_rows history|replica
expect_rows() {
  local names
  names=$(sed -E 's/ [a-z]+(\([0-9, ]*\))?//g' <<<"$columns")
  [[ $(each_table "COPY (SELECT %s, $names FROM w.t%s) TO STDOUT" | LC_ALL=C sort | cksum) == \
    "$(LC_ALL=C sort "$folder/$1.tsv" | cksum)" ]] || die "the $1 of case $name is wrong"
}

expect_sql() { [[ $(sql "$url" -c "$1") == "$2" ]] || die "in case $name, this does not give $2: $1"; }

# history NAME [KEY:VALUE]...: into the user's own table, which has the `extra` columns too.
history() {
  fresh_target "$columns${extra:-}"
  group 'target: w.*' 'insertallrecords: true' "${@:2}"
  apply "$1"
  expect_rows history
}

# replica NAME [KEY:VALUE]...
replica() {
  fresh_target "$columns, PRIMARY KEY (id)"
  group 'target: w.*' "${@:2}"
  apply "$1"
  expect_rows replica
}

# copy NAME: loads again, with psql, the rows that trailkeep has just written.
copy() {
  sql "$url" -c "\\copy w.t0 TO '$work/rows' (FORMAT binary)" -c 'TRUNCATE w.t0' -c CHECKPOINT
  timed "$1" psql -X "${via:-$url}" -c "\\copy w.t0 FROM '$work/rows' (FORMAT binary)"
}

# row TITLE NAME PEER_TITLE PEER [AMOUNT UNIT]: prints it in the last round. The ratio is above 1 if we are quicker.
row() {
  ((round == rounds - 1)) || return 0
  local seconds rate
  seconds=$(median <"$work/$2.seconds")
  rate=$(awk -v amount="${5:-$changes}" -v seconds="$seconds" 'BEGIN { printf "%.0f", amount / seconds }')
  ((rate < 10000)) || rate=$((rate / 1000))k
  echo "| $1 | $3 | $seconds | $rate ${6:-changes} | $(ratio "$4" "$2") | $(peak_mb "$2") |"
}
