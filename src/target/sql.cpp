#include "sql.h"

#include "trailkeep/base/sql_token.h"

namespace trailkeep::target {
namespace {

SqlSyntax syntax_of(Dialect dialect) {
  if (dialect == Dialect::PostgreSql) return SqlSyntax::PostgreSql;
  return dialect == Dialect::Sqlite ? SqlSyntax::Sqlite : SqlSyntax::MySql;
}

}  // namespace

Sql Sql::parse(std::string_view text, Dialect dialect) {
  Sql sql;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, sql_token_length(text, syntax_of(dialect)));
    if (token == "?") {
      sql.parameter();
    } else {
      sql << token;
    }
    text.remove_prefix(token.size());
  }
  return sql;
}

std::string Sql::text(bool numbered) const {
  std::string text = pieces_[0];
  for (size_t i = 1; i < pieces_.size(); ++i) {
    text.append(numbered ? " $" + std::to_string(i) + " " : "?").append(pieces_[i]);
  }
  return text;
}

void append_item(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace trailkeep::target
