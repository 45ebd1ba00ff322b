#include "sql.h"

namespace trailkeep::target {

Sql Sql::parse(std::string_view text, const SqlQuoting& quoting) {
  Sql sql;
  while (!text.empty()) {
    const std::string_view token = text.substr(0, sql_token_length(text, quoting));
    if (token == "?") {
      sql.parameter();
    } else {
      sql << token;
    }
    text.remove_prefix(token.size());
  }
  return sql;
}

std::string Sql::text(Placeholders placeholders) const {
  std::string text = pieces_[0];
  for (size_t i = 1; i < pieces_.size(); ++i) {
    text.append(placeholders == Placeholders::Numbered ? " $" + std::to_string(i) + " " : "?")
        .append(pieces_[i]);
  }
  return text;
}

void append_item(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace trailkeep::target
