#include "mysql/labels.h"

#include <algorithm>

#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/quotes.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::mysql {
namespace {

// The catalog shows some characters escaped or as `?`, so text with those is left to the server.
bool may_be_label(const TargetColumn& column, std::string_view text) {
  const auto is_shown_otherwise = [](unsigned char byte) {
    return byte < ' ' || byte == '\\' || byte >= 0xF0;
  };
  return std::ranges::any_of(text, is_shown_otherwise) ||
         contains(column.declared_type, in_quotes(text, '\''));
}

bool may_be_labels(const TargetColumn& column, std::string_view list) {
  while (!list.empty()) {
    const std::string_view member = list.substr(0, list.find(','));
    if (!may_be_label(column, member)) return false;
    list.remove_prefix(std::min(member.size() + 1, list.size()));
  }
  return true;
}

void reject_if_reinterpreted(const TargetColumn& column, std::string_view text) {
  const std::string& type = column.declared_type;
  if ((type.starts_with("enum(") && !may_be_label(column, text)) ||
      (type.starts_with("set(") && !may_be_labels(column, text))) {
    reject_value("column {} has no label that is spelt as the value", column.name);
  }
  if (type.starts_with("year") &&
      (text.size() != 4 || text.find_first_not_of("0123456789") != std::string_view::npos))
    reject_value("column {} takes a year of four digits", column.name);
}

}  // namespace

void reject_reinterpreted_values(std::span<const RowWrite> rows) {
  const std::vector<TargetColumn>& columns = rows.front().table->columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type.family != ColumnType::Family::Other) continue;
    for (const RowWrite& row : rows) {
      const bool sets_values = row.kind == RowWrite::Kind::Insert || row.kind == RowWrite::Kind::Update;
      if (sets_values && row.values[i].has_view()) reject_if_reinterpreted(columns[i], row.values[i].view());
    }
  }
}

}  // namespace trailkeep::target::mysql
