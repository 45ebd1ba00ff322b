#!/bin/bash
# History in the user's own table, against binary COPY.
# shellcheck disable=SC2154 # bench/run sets what this uses

prepare_history() { :; }

round_history() {
  run_history history
  run_copy history_copy orders_log
  timed decode "$bin/bench_decode" "$work/orders/tr"
}

report_history() {
  report 'History, against binary COPY' history history_copy 0.9
  report 'Decoding alone, against binary COPY' decode history_copy
}
