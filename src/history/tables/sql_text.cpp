#include "sql_text.h"

#include <fmt/core.h>

#include "seals/sha256.h"
#include "trailkeep/base/text.h"

namespace trailkeep::history {

std::string sql_literal(const target::Target& target, std::string_view text) {
  std::string literal = "'";
  for (const char byte : text) {
    if (byte == '\'' || (byte == '\\' && target.dialect() == target::Dialect::MySql)) literal += byte;
    literal += byte;
  }
  return literal + "'";
}

std::string failure_sql(const target::Target& target, std::string_view reason) {
  using target::Dialect;
  const char* error = target.dialect() == Dialect::PostgreSql ? "CAST({} || substr(h._op, 1, 0) AS integer)"
                      : target.dialect() == Dialect::MySql    ? "~0 + length(concat({}, h._op))"
                                                           : "json_extract('0', {} || substr(h._op, 1, 0))";
  return fmt::format(fmt::runtime(error),
                     sql_literal(target, fmt::format("use trailkeep asof, because {}", reason)));
}

std::string csn_rank(std::string_view csn) {
  return fmt::format(
      "(CASE WHEN {0} ~ '/' THEN {0}::pg_lsn - '0/0' WHEN {0} ~ ':' THEN split_part({0}, ':', 1)::numeric * "
      "1e20 + split_part({0}, ':', 2)::numeric ELSE {0}::numeric END)",
      csn);
}

std::vector<OwnedRow> select_rows(target::Target& target, std::string_view sql,
                                  std::span<const Value> parameters) {
  std::vector<OwnedRow> rows;
  target.run(sql, parameters, [&](auto /*names*/, std::span<const Value> row) {
    rows.emplace_back(row);
    return true;
  });
  return rows;
}

TableName name_beside(const target::Target& target, const TableName& table, std::string_view suffix,
                      bool must_differ) {
  std::string stem = table.name;
  if (!must_differ && target.name_fits(stem + std::string(suffix)))
    return {table.schema, stem + std::string(suffix)};
  const std::string ending = fmt::format("_{}{}", sha256(table.name).substr(0, 8), suffix);
  while (!stem.empty() && (!is_valid_utf8(stem) || !target.name_fits(stem + ending))) stem.pop_back();
  return {table.schema, stem + ending};
}

}  // namespace trailkeep::history
