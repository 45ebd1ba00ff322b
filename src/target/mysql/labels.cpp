#include "mysql/labels.h"

#include <algorithm>

#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/quotes.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::mysql {
namespace {

// Where the column's type lists this label. The catalog shows some characters escaped or as `?`, so text with
// those is left to the server, and counts as standing at `from`.
size_t find_label(const TargetColumn& column, std::string_view text, size_t from = 0) {
  const auto is_shown_otherwise = [](unsigned char byte) {
    return byte < ' ' || byte == '\\' || byte >= 0xF0;
  };
  return std::ranges::any_of(text, is_shown_otherwise)
             ? from
             : column.declared_type.find(in_quotes(text, '\''), from);
}

// The server would put the members in its own order, and drop those that are repeated.
bool are_labels_in_order(const TargetColumn& column, std::string_view list) {
  if (list.empty()) return true;
  for (size_t from = 0;; ++from) {
    const size_t comma = list.find(',');
    from = find_label(column, list.substr(0, comma), from);
    if (from == std::string::npos) return false;
    if (comma == std::string_view::npos) return true;
    list.remove_prefix(comma + 1);
  }
}

void reject_if_reinterpreted(const TargetColumn& column, std::string_view text) {
  const std::string& type = column.declared_type;
  if (type.starts_with("enum(") && find_label(column, text) == std::string::npos)
    reject_value("column {} has no label that is written as the value", column.name);
  if (type.starts_with("set(") && !are_labels_in_order(column, text))
    reject_value("column {} takes its labels as they are written, in their order, and once each",
                 column.name);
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
