#include "packing.h"

namespace trailkeep::history {
namespace {

// The commonest values take less room than a Value does.
enum class Packing : char { Absent, SmallInteger, Text, Whole };

void pack(std::string& out, const Value& value) {
  const Decimal number = value.kind() == Value::Kind::Decimal ? value.as_decimal() : Decimal{0, 1};
  if (value.is_absent()) {
    append_plain(out, Packing::Absent);
  } else if (number.scale == 0 && number.coefficient == static_cast<int32_t>(number.coefficient)) {
    append_plain(out, Packing::SmallInteger);
    append_plain(out, static_cast<int32_t>(number.coefficient));
  } else if (value.kind() == Value::Kind::Text) {
    append_plain(out, Packing::Text);
    append_plain(out, static_cast<uint32_t>(value.view().size()));
  } else {
    append_plain(out, Packing::Whole);
    append_plain(out, value);
  }
  if (value.has_view()) out += value.view();
}

Value unpack(std::string_view& bytes) {
  const auto packing = take_plain<Packing>(bytes);
  if (packing == Packing::Absent) return {};
  if (packing == Packing::SmallInteger) return Value::integer(take_plain<int32_t>(bytes));
  const Value shell = packing == Packing::Text ? Value::text("") : take_plain<Value>(bytes);
  if (!shell.has_view()) return shell;
  const size_t size = packing == Packing::Text ? take_plain<uint32_t>(bytes) : shell.view().size();
  const Value value = shell.with_view(bytes.substr(0, size));
  bytes.remove_prefix(size);
  return value;
}

}  // namespace

void pack_row(std::string& out, std::span<const Value> row) {
  out.clear();
  for (const Value& value : row) pack(out, value);
}

void unpack_row(std::string_view bytes, std::vector<Value>& row) {
  row.clear();
  while (!bytes.empty()) row.push_back(unpack(bytes));
}

}  // namespace trailkeep::history
