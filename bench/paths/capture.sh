#!/bin/bash
# From a source's log to a replica, through extract and run side by side, against logical replication.
# shellcheck disable=SC2154 # bench/run sets what this uses

# shellcheck source=bench/capture.sh
source bench/capture.sh

# The extract starts before the workload, and each round takes up a copy of its slot, state and trail.
prepare_capture() {
  new_source captured
  # The peer's slot begins after the workload's list is loaded, so the extract must not have to read that either.
  sql "$source_url" -c 'ALTER TABLE changes SET UNLOGGED'
  configure_capture capture
  "$bin/trailkeep" extract "$work/capture.yaml" --once &>"$work/errors" || die "$(<"$work/errors")"
  mv "$work/capture" "$work/capture-start"
  sql "$source_url" -c "SELECT pg_copy_logical_replication_slot('trailkeep_capture', 'capture_start')" \
    -c "SELECT pg_drop_replication_slot('trailkeep_capture')" >/dev/null
  play orders
  captured_url=$source_url
}

round_capture() {
  source_url=$captured_url
  reset_target
  rm -rf "$work/capture"
  cp -r "$work/capture-start" "$work/capture"
  sql "$source_url" -c "SELECT pg_copy_logical_replication_slot('capture_start', 'trailkeep_capture')" >/dev/null
  # shellcheck disable=SC2016 # for the inner shell
  timed capture bash -ec '
    "$0" run "$1-replica.yaml" &
    trap "kill $! && wait $!" EXIT
    "$0" extract "$1.yaml" --once
    psql -X "$2" -c "SELECT await_changes($3)"' "$bin/trailkeep" "$work/capture" "$target_url" "$changes"
  sql "$source_url" -c "SELECT pg_drop_replication_slot('trailkeep_capture')" >/dev/null
  expect_rows 'TABLE orders' 'TABLE orders' "$source_url"
  reset_target
  run_logical_replication capture_logical
}

report_capture() { report 'Source to replica, against logical replication' capture capture_logical 2; }
