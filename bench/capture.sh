#!/bin/bash
# An extract of the table of orders, and a group that keeps a replica from its trail. Sourced by two paths.
# shellcheck disable=SC2154 # bench/run sets what this uses

# configure_capture NAME: for the source at source_url. The extract's trail and state are in $work/NAME/.
configure_capture() {
  printf '%s\n' "group: $1" "source: $source_url" "trail: $1/tr" "state_dir: $1" 'tables: [public.orders]' \
    >"$work/$1.yaml"
  printf '%s\n' 'group: replica' "target: $target_url" "trail: $1/tr" 'state_dir: state' \
    'maps: [{source: public.orders, target: orders}]' >"$work/$1-replica.yaml"
}
