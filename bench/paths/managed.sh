#!/bin/bash
# Managed history with its seals, against binary COPY into the same table.

prepare_managed() { :; }

round_managed() {
  local columns='id, customer, quantity, total, status, note, created_at, updated_at'
  reset_target
  run_trailkeep managed managed
  expect_rows "SELECT $columns, _seq, _csn FROM audit.orders" "SELECT $columns, n, csn FROM changes"
  run_copy managed_copy audit.orders
}

report_managed() { report 'Managed history, against binary COPY with the same indexes' managed managed_copy 0.8; }
