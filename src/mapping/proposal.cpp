#include "trailkeep/mapping/proposal.h"

#include <algorithm>

#include "column_map.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/plan.h"
#include "trailkeep/value/names.h"

namespace trailkeep::mapping {
namespace {

using Family = ColumnType::Family;
using params::Expr;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view other) { return equal_ignoring_case(word, other); });
}

// Text holds whatever an expression gives; the rest is for the common cases where something better is known.
ColumnType type_of_result(const Expr& expr, const trail::TableDef& source) {
  const bool is_call = expr.kind == Expr::Kind::Call;
  if (is_call && is_one_of(expr.text, {"BEFORE", "AFTER", "BEFOREAFTER"}) && !expr.arguments.empty()) {
    return type_of_result(expr.arguments.front(), source);
  }
  if (expr.kind == Expr::Kind::Name || expr.kind == Expr::Kind::QuotedName) {
    if (const auto column = find_by_name(source.columns, expr.text))
      return trail::type_of(source.columns[*column]);
  }
  const std::string& word =
      is_call && expr.text == "GETENV" && !expr.arguments.empty() ? expr.arguments.back().text : expr.text;
  if (expr.kind == Expr::Kind::Text) return {.family = Family::Text};
  if (is_one_of(word, {"COMMITTIMESTAMP", "TIMESTAMP", "GGS_TRANS_TIMESTAMP", "DATENOW"})) {
    return {.family = Family::TimestampTz, .fraction_digits = 6};
  }
  if (is_one_of(word, {"FILESEQNO", "FILERBA", "LOGRBA", "LOGPOSITION", "RECORDLENGTH", "JULIANTIMESTAMP",
                       "DATEDIFF", "STRLEN"})) {
    return {.family = Family::Integer, .bits = 64};
  }
  if (expr.kind == Expr::Kind::Number || expr.kind == Expr::Kind::Operator ||
      is_one_of(word, {"COMPUTE", "NUMSTR", "NUMBIN"})) {
    return {.family = Family::Decimal};
  }
  if (is_one_of(word, {"BINARY", "HEXTOBIN", "BASE64TOBIN", "OGG_SHA1"})) return {.family = Family::Bytes};
  return {.family = Family::Text};
}

}  // namespace

void propose_columns(const params::MapSpec& map, const trail::TableDef& source, TableSchema& table) {
  const auto propose = [&](std::string_view name, const ColumnType& type) {
    const auto found = find_by_name(table.columns, name);
    (found ? table.columns[*found] : table.columns.emplace_back(TargetColumn{to_lower(name)})).type = type;
  };
  std::vector<std::string> key = map.key_columns;
  const bool takes_source_key = key.empty() && has_real_key(source);
  for (const trail::ColumnDef& column : source.columns) {
    if (takes_source_key && column.key) key.push_back(column.name);
    if (!map.use_defaults || is_excluded(map, source, column)) continue;
    const ColumnType type = trail::type_of(column);
    if (type.family == Family::Other) {
      fail(ExitCode::Data, "column {} of {} has a type that is not supported; list it under exclude_columns",
           column.name, source.name);
    }
    propose(column.name, type);
  }
  for (const params::Assignment& assignment : map.colmap)
    propose(assignment.name, type_of_result(assignment.value, source));

  // One map that gathers history rules a primary key out.
  table.primary_key.clear();
  if (gathers_versions(map)) key.clear();
  for (const std::string& name : key) {
    const auto column = find_by_name(table.columns, name);
    if (!column) return table.primary_key.clear();
    table.primary_key.push_back(static_cast<uint16_t>(*column));
  }
}

}  // namespace trailkeep::mapping
