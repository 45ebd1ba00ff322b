// `verify` compares stored rows with this, so any change to it needs a new format of the chain.

#include "shard_key.h"

#include <algorithm>

#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"
#include "whole_values.h"

namespace trailkeep::history {

void write_shard_key(std::string& out, const Record& record, std::span<const size_t> key) {
  out.clear();
  if (key.empty() || !std::ranges::all_of(key, [&](size_t i) { return record.values[i].is_present(); })) {
    out.append("#").append(std::to_string(record.seq));
    return;
  }
  for (const size_t place : key) {
    const Value& value = record.values[place];
    if (value.kind() == Value::Kind::Decimal || value.kind() == Value::Kind::BigDecimal) {
      append_shortest_number(out, value);
    } else if (value.kind() == Value::Kind::Text) {
      out += value.view();
    } else {
      std::string bytes;
      append_canonical(bytes, value);
      out += to_hex(bytes);
    }
    out += ',';
  }
  out.pop_back();
}

}  // namespace trailkeep::history
