#include <algorithm>

#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/history/query.h"
#include "whole_values.h"

namespace trailkeep::history {
namespace {

OwnedRow typed_value(std::string text, const Definition::Column& column) {
  using Family = ColumnType::Family;
  const ColumnType& type = column.type;
  if (type.family == Family::Text && type.padded && text.size() < type.max_length)
    text.resize(type.max_length, ' ');
  Arena arena;
  Value value = as_in_trail(Value::text(type.family == Family::Text ? text : trim(text)), type, arena);
  if (type.family == Family::Bytes) {
    if (const auto bytes = from_hex(trim(text))) value = Value::bytes(arena.copy(*bytes));
  }
  if (type.family != Family::Text && value.kind() == Value::Kind::Text) {
    fail(ExitCode::Usage, "the value for {} is not {}", column.name,
         type.family == Family::Bytes ? "hexadecimal" : "of type " + to_string(type));
  }
  if (type.family == Family::Timestamp) {
    DateTime time = value.as_date_time();
    time.parts = DateTime::Parts::Both;
    value = Value::date_time(time);
  }
  return OwnedRow({&value, 1});
}

}  // namespace

RowFilter RowFilter::parse(std::span<const std::string> terms, const Definition& definition) {
  RowFilter filter;
  size_t next_key = 0;
  for (const std::string& term : terms) {
    const size_t equals = term.find('=');
    const std::string name = to_lower(trim(std::string_view(term).substr(0, equals)));
    auto column = std::ranges::find(definition.columns, name, &Definition::Column::name);
    if (equals != std::string::npos && column == definition.columns.end())
      fail(ExitCode::Usage, "{} has no column {}; write --key COLUMN=VALUE", definition.source.name, name);
    if (equals == std::string::npos) {
      if (next_key == definition.key.size()) {
        fail(ExitCode::Usage, "{} has {} key columns; write --key COLUMN=VALUE", definition.source.name,
             definition.key.size());
      }
      column = std::ranges::find(definition.columns, definition.key[next_key++], &Definition::Column::slot);
    }
    filter.terms.push_back(
        {*column, typed_value(term.substr(equals == std::string::npos ? 0 : equals + 1), *column)});
  }
  return filter;
}

bool RowFilter::passes(std::span<const Value> row) const {
  return !row.empty() && std::ranges::all_of(terms, [&](const Term& term) {
    return same_value(row[term.column.slot], term.value[0]);
  });
}

}  // namespace trailkeep::history
