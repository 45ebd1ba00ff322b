#!/bin/bash
# Sourced by the benchmarks, in the project's folder: it builds, and makes a work folder that goes at exit.

rounds=${ROUNDS:-3}

scripts/install-packages build test
cmake -S . -B build -G Ninja -DTRAILKEEP_TESTS=ON >/dev/null
scripts/build trailkeep bench_workload bench_decode >/dev/null

work=$(mktemp -d)
chmod 755 "$work"
trap 'scripts/server stop postgres "$work/source"; scripts/server stop postgres "$work/target"; rm -rf "$work"' EXIT

sql() { psql -XAtq -v ON_ERROR_STOP=1 "$@"; }

# start_postgres source|target [SETTING=VALUE]...: prints the URL.
start_postgres() {
  scripts/server start postgres "$work/$1" shared_buffers=2GB max_wal_size=8GB autovacuum=off "${@:2}"
}

# timed NAME COMMAND...: notes the whole process's seconds and peak memory.
timed() {
  /usr/bin/time -f %M -a -o "$work/$1.kilobytes" bash -c 'TIMEFORMAT=%R; time "$@" >/dev/null 2>&3' - "${@:2}" \
    3>"$work/errors" 2>>"$work/$1.seconds" || { cat "$work/errors" >&2 && exit 1; }
}

median() { sort -g | sed -n "$(((rounds + 1) / 2))p"; }

# ratio A B: the median and the range of A's seconds over B's, round by round.
ratio() {
  local ratios
  ratios=$(paste "$work/$1.seconds" "$work/$2.seconds" | awk '{ printf "%.2f\n", $1 / $2 }' | sort -g)
  echo "$(median <<<"$ratios") ($(head -1 <<<"$ratios") to $(tail -1 <<<"$ratios"))"
}

peak_mb() { echo $(($(sort -g "$work/$1.kilobytes" | tail -1) / 1024)); }
