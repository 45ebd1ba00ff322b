#include "mysql/arrays.h"

#include <bit>

#include "cells.h"
#include "mysql/types.h"
#include "trailkeep/base/error.h"

namespace trailkeep::target::mysql {

MYSQL_BIND* ParameterArrays::bind(const RowSql& statement, std::span<const RowWrite> rows) {
  arena_.clear();
  const std::span<MYSQL_BIND> binds = arena_.make_array<MYSQL_BIND>(statement.slots.size());
  for (size_t i = 0; i < binds.size(); ++i) {
    const RowSql::Slot slot = statement.slots[i];
    const ColumnType& type = *statement.sql.type(i);
    binds[i].u.indicator = arena_.allocate(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      binds[i].u.indicator[row] = slot.of(rows[row]).is_present() ? STMT_INDICATOR_NONE : STMT_INDICATOR_NULL;
    }
    const bool fits_int64 = type.family == Family::Integer && (type.bits < 64 || !type.is_unsigned);
    if (fits_int64 || type.family == Family::Boolean || type.family == Family::Float) {
      bind_numbers(binds[i], type, slot, rows);
    } else {
      bind_strings(binds[i], type, slot, rows);
    }
  }
  return binds.data();
}

void ParameterArrays::bind_numbers(MYSQL_BIND& bind, const ColumnType& type, RowSql::Slot slot,
                                   std::span<const RowWrite> rows) {
  const bool real = type.family == Family::Float;
  const std::span<int64_t> words = arena_.make_array<int64_t>(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const Value& value = slot.of(rows[row]);
    if (real && value.kind() == Value::Kind::Float) {
      words[row] = std::bit_cast<int64_t>(real_for(&type, value));
    } else if (!real && value.kind() == Value::Kind::Decimal && value.as_decimal().scale == 0) {
      words[row] = value.as_decimal().coefficient;
    } else if (value.is_present()) {
      reject_value("a value is not of its column's type");
    }
  }
  bind.buffer_type = real ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_LONGLONG;
  bind.buffer = words.data();
}

void ParameterArrays::bind_strings(MYSQL_BIND& bind, const ColumnType& type, RowSql::Slot slot,
                                   std::span<const RowWrite> rows) {
  const std::span<const char*> starts = arena_.make_array<const char*>(rows.size());
  const std::span<unsigned long> lengths = arena_.make_array<unsigned long>(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const Value& value = slot.of(rows[row]);
    text_.clear();
    if (!value.has_view()) append_plain(text_, value);
    const std::string_view bytes = value.has_view() ? value.view() : arena_.copy(text_);
    starts[row] = bytes.data();
    lengths[row] = bytes.size();
  }
  const bool exact = type.family == Family::Integer || type.family == Family::Decimal;
  bind.buffer_type = exact                          ? MYSQL_TYPE_NEWDECIMAL
                     : type.family == Family::Bytes ? MYSQL_TYPE_BLOB
                                                    : MYSQL_TYPE_STRING;
  bind.buffer = starts.data();
  bind.length = lengths.data();
}

size_t bytes_in_packet(const RowSql& statement, const RowWrite& row) {
  // A type, an indicator, a length, and the text of any number or time that a column can hold.
  constexpr size_t kBytesPerValue = 64;
  size_t bytes = 0;
  for (const RowSql::Slot slot : statement.slots)
    bytes += kBytesPerValue + (slot.of(row).has_view() ? slot.of(row).view().size() : 0);
  return bytes;
}

}  // namespace trailkeep::target::mysql
