// What the portable writer needs of MySQL. SOCI's backend prepares nothing: it splices the values, quoted,
// into the statement's text.

#include <algorithm>

#include "mysql/labels.h"
#include "mysql/mysql_target.h"
#include "trailkeep/value/number.h"

namespace trailkeep::target::mysql {
namespace {

SociValue soci_value(const ColumnType* type, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Bytes: return {std::string(value.view()), "_binary "};
    // SOCI's own digits would lose the sign of a zero.
    case Value::Kind::Float: return {to_text(Value::real(real_for(type, value))), "CAST(", " AS DOUBLE)"};
    case Value::Kind::Decimal:
      if (value.as_decimal().scale == 0) return SociValue::of(value);
      [[fallthrough]];
    case Value::Kind::BigDecimal:
      // The server would compare a decimal and a string as doubles.
      if (!fits_a_decimal(value)) return SociValue::of(value);
      return {to_text(value), "CAST(", fmt::format(" AS DECIMAL(65,{}))", scale_of(value))};
    case Value::Kind::DateTime: {
      std::string text;
      append_plain(text, value);
      return {std::move(text)};
    }
    default: return SociValue::of(value);
  }
}

// Of a statement, once SOCI has spliced its values in. It may be a little more.
size_t spliced_bytes(MYSQL* connection, const Sql& sql, std::span<const SociValue> values) {
  constexpr size_t kMostForNumber = 20;
  constexpr size_t kBlanksAndQuotes = 4;
  size_t bytes = sql.piece(0).size();
  std::string escaped;
  for (size_t i = 0; i < values.size(); ++i) {
    bytes += values[i].before.size() + values[i].after.size() + kBlanksAndQuotes + sql.piece(i + 1).size();
    const auto* text = std::get_if<std::string>(&values[i].data);
    if (text != nullptr) escaped.resize(2 * text->size() + 1);
    bytes += text == nullptr
                 ? kMostForNumber
                 : mysql_real_escape_string(connection, escaped.data(), text->data(), text->size());
  }
  return bytes;
}

// SOCI does not know backticks, and takes these for the start of a placeholder or a string.
bool has_name_that_soci_misreads(const Table& table) {
  const auto is_misread = [](const std::string& name) {
    return name.find_first_of(":'") != std::string::npos;
  };
  return is_misread(table.quoted) || std::ranges::any_of(table.sql, is_misread, &ColumnSql::name);
}

}  // namespace

std::vector<SociValue> MySqlTarget::to_soci(const Sql& sql, std::span<const Value> values) {
  std::vector<SociValue> converted;
  converted.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i) converted.push_back(soci_value(sql.type(i), values[i]));
  client_.check_packet(spliced_bytes(client_.handle, sql, converted));
  return converted;
}

void MySqlTarget::raise(const soci::soci_error& /*error*/, Parameters /*parameters*/) {
  // An EXECUTE has values, though none is bound to it.
  client_.raise_last_error(Parameters::Some);
}

uint64_t MySqlTarget::write_row(const Table& table, const RowWrite& row) {
  reject_reinterpreted_values({&row, 1});
  return has_name_that_soci_misreads(table) ? write_through_variables(row_sql(table, row), row)
                                            : SqlTarget::write_row(table, row);
}

// The statement is itself sent as a value, where SOCI does not look into it.
uint64_t MySqlTarget::write_through_variables(const RowSql& statement, const RowWrite& row) {
  const std::string text = statement.sql.text();
  portable_.run_once(Sql("PREPARE trailkeep_row FROM").parameter(), std::array{Value::text(text)});
  Sql assignments("SET ");
  std::string variables;
  for (size_t i = 0; i < statement.slots.size(); ++i) {
    const std::string variable = fmt::format("@trailkeep_value_{}", i);
    (assignments << (i == 0 ? "" : ", ") << variable << " =").parameter(statement.sql.type(i));
    append_item(variables, variable);
  }
  std::vector<Value> values;
  statement.gather(row, values);
  if (!values.empty()) portable_.run_once(assignments, values);
  return portable_.run_once(Sql("EXECUTE trailkeep_row") << (values.empty() ? "" : " USING ") << variables,
                            {});
}

}  // namespace trailkeep::target::mysql
