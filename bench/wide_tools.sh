#!/bin/bash
# The cases of bench/wide that read or carry a trail. Files are read from memory.
# shellcheck disable=SC2154,SC2034,SC2016

megabytes() { echo $(($(stat -c %s "$file") >> 20)); }

# About 2 GB, of which only the last 1,000 changes are listed.
huge_workload() {
  before_end=$(($(scaled 2000000) * 5))
  workload $((before_end + 1000)) inserts=100 mark=$before_end unlisted=$before_end
}

# repeated NAME COMMAND...: for what is too quick to be timed once.
repeats=20
repeated() {
  timed "$1" bash -ec 'for ((n = 0; n < $0; n++)); do "$@"; done' $repeats "${@:2}"
}

case_resume() {
  huge_workload
  fresh_target "$columns"
  group 'target: w.*'
  until_mark apply skip --aftercsn $((before_end / 5))
  apply resume
  expect_rows history
  timed cat cat "$file"
  row "Resuming 1,000 changes before the end of $(megabytes) MB" resume '`cat`' cat "$(megabytes)" MB
}

# checking timed|repeated NAME
checking() {
  fresh_target "$columns, PRIMARY KEY (id)"
  group 'target: w.*'
  [[ $("$bin/trailkeep" check "$work/wide.yaml" | grep -c '^S\.T.* -> w\.t') == "$tables" ]] || die 'check missed a table'
  "$1" "$2" "$bin/trailkeep" check "$work/wide.yaml"
}

case_check() {
  local tables=1
  workload 10
  checking repeated small
  repeated psql psql -X "$url" -c '\d w.t0'
  row '`check`, 10 changes' small "psql's \`\\d\`" psql $repeats runs
  huge_workload
  checking timed large
  timed cat cat "$file"
  row "\`check\`, $(megabytes) MB" large '`cat`' cat "$(megabytes)" MB
  tables=1000
  workload 10000 tables=$tables
  checking timed many
  timed pg_dump pg_dump --schema-only --schema w "$url"
  row '`check`, 1,000 tables' many '`pg_dump --schema-only`' pg_dump $tables tables
}

# dumping timed|repeated NAME AWK [OPTION]: AWK prints ID and C1 of each change, which are checked.
dumping() {
  "$bin/trailkeep" dump "$file" "${@:4}" >"$work/dumped"
  [[ $(awk "$3" "$work/dumped" | cksum) == "$(cut -f 2,3 "$folder/history.tsv" | cksum)" ]] || die "dump ${*:4} is wrong"
  "$1" "$2" "$bin/trailkeep" dump "$file" "${@:4}"
  "$1" "$2_wc" env LC_ALL=C wc "$work/dumped"
}

case_dump() {
  local text='$1 == "ID" { id = $2 } $1 == "C1" { print id "\t" substr($2, 2) " " substr($3, 1, length($3) - 1) }'
  local json='{ sub(/.*"ID":"/, ""); split($0, part, "\""); print part[1] "\t" part[5] }'
  workload 10 inserts=100
  dumping repeated small "$text"
  row '`dump`, 10 changes' small '`wc` of its output' small_wc $repeats runs
  workload "$(scaled 500000)" inserts=100
  dumping timed text "$text"
  row "\`dump\`, $(megabytes) MB" text '`wc` of its output' text_wc
  dumping timed json "$json" --json
  row "\`dump --json\`, $(megabytes) MB" json '`wc` of its output' json_wc
}

make_certificates() {
  local new=(openssl req -x509 -newkey ed25519 -nodes -days 1)
  "${new[@]}" -subj /CN=ca -keyout "$work/ca.key" -out "$work/ca.crt"
  "${new[@]}" -subj /CN=bench -keyout "$work/bench.key" -out "$work/bench.crt" -CA "$work/ca.crt" \
    -CAkey "$work/ca.key" -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:bench,IP:127.0.0.1
} 2>/dev/null

# until_copied FILE COPY COMMAND...: a pump never ends by itself.
until_copied() {
  setpriv --pdeathsig TERM "${@:3}" &
  until [[ -f $2 && $(stat -c %s "$1" "$2" | uniq -d) ]]; do
    kill -0 $! || return
    sleep 0.01
  done
  sync "$2"
  kill $! && wait $!
}
export -f until_copied

# pumping NAME COMPRESS: from the pump's start until the collector's copy is on disk.
pumping() {
  local tls='tls: {certificate: bench.crt, key: bench.key, ca: ca.crt}' port=$((20000 + RANDOM % 12000))
  rm -rf "$work/state" "$work/in"
  printf '%s\n' 'group: receive' "listen: $port" "$tls" 'trails: [{trail: in/rt, client: bench}]' >"$work/receive.yaml"
  printf '%s\n' 'group: send' "trail: $folder/tr" "collector: 127.0.0.1:$port" 'remote_trail: in/rt' "$tls" \
    "compress: $2" >"$work/send.yaml"
  : >"$work/collector.log"
  setpriv --pdeathsig TERM "$bin/trailkeep" collect "$work/receive.yaml" 2>"$work/collector.log" &
  until [[ -s $work/collector.log ]] && grep -q 'listen' "$work/collector.log"; do
    kill -0 $! || die "$(<"$work/collector.log")"
    sleep 0.02
  done
  # The pump must meet our collector, and no stranger that has the port.
  grep -q 'listening at' "$work/collector.log" || die "$(<"$work/collector.log")"
  timed "$1" until_copied "$file" "$work/in/rt000000000" "$bin/trailkeep" pump "$work/send.yaml"
  kill $! && wait $!
  cmp "$file" "$work/in/rt000000000"
  timed "$1_copy" dd "if=$file" "of=$work/in/copy" bs=1M conv=fsync
}

case_pump() {
  make_certificates
  workload 10
  pumping small true
  row '`pump`, 10 changes' small 'A synced copy' small_copy 1 runs
  workload "$(scaled 1000000)"
  pumping packed true
  row "\`pump\`, $(megabytes) MB" packed 'A synced copy' packed_copy "$(megabytes)" MB
  pumping unpacked false
  row 'The same with `compress: false`' unpacked 'A synced copy' unpacked_copy "$(megabytes)" MB
}
