#!/bin/bash
# An initial load, by extract's snapshot and then run, against COPY TO piped into COPY FROM.
# shellcheck disable=SC2154 # bench/run sets what this uses

# shellcheck source=bench/capture.sh
source bench/capture.sh

# The table has a row for each change of the workload.
prepare_load() {
  new_source loaded
  load_changes "$source_url" orders
  sql "$source_url" -c "INSERT INTO orders SELECT n, customer, quantity, total, status, note, created_at, updated_at \
    FROM changes ORDER BY n" -c 'VACUUM (FREEZE, ANALYZE) orders' -c CHECKPOINT
  configure_capture load
  loaded_url=$source_url
}

round_load() {
  source_url=$loaded_url
  reset_target
  # shellcheck disable=SC2016 # for the inner shell
  timed load bash -ec '"$0" extract "$1.yaml" --once; "$0" run "$1-replica.yaml" --once' "$bin/trailkeep" "$work/load"
  expect_rows 'TABLE orders' 'TABLE orders' "$source_url"
  "$bin/trailkeep" extract "$work/load.yaml" --remove --yes &>"$work/errors" || die "$(<"$work/errors")"
  rm -rf "$work/load"
  reset_target
  # shellcheck disable=SC2016 # for the inner shell
  timed load_copy bash -o pipefail -c 'psql -X "$0" -c "COPY orders TO STDOUT" | psql -X "$1" -c "COPY orders FROM STDIN"' \
    "$source_url" "$target_url"
  expect_rows 'TABLE orders' 'TABLE orders' "$source_url"
}

report_load() { report 'Initial load, against COPY TO piped into COPY FROM' load load_copy 0.7; }
