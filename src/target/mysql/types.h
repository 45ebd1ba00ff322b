#pragma once

#include <string>

#include "trailkeep/value/column_type.h"
#include "trailkeep/value/value.h"

namespace trailkeep::target::mysql {

// Where MySQL lacks a type, a column that we create has another, and a comment that names the one meant.
inline constexpr std::string_view kTypeComment = "trailkeep:";

// An InnoDB key has 3072 bytes, and a character may take 4.
inline constexpr uint64_t kMaxKeyCharacters = 768;

// `charset` is empty for a type that is not text.
ColumnType column_type(std::string_view declared, std::string_view charset);
ColumnType storage_type(const ColumnType& wanted);

// Of a type that storage_type() gave. Outside the row, bounded text is stored as LONGTEXT, which does not
// count against the limit on a row's size.
enum class TextStorage { InRow, OutsideRow };
std::string declaration(const ColumnType& type, TextStorage storage);

// A value's text, with no quotes. An instant is given in UTC.
void append_plain(std::string& out, const Value& value);
// A float as the double that the server compares it with.
double real_for(const ColumnType* type, const Value& value);
// Whether some DECIMAL holds all the digits of this exact number.
bool fits_a_decimal(const Value& value);
// As SQL, for a column of `type` if that is known. Absent counts as NULL.
void append_literal(std::string& out, const ColumnType* type, const Value& value);

}  // namespace trailkeep::target::mysql
