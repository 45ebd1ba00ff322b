// Tells the target what it needs to know of a history table to write its views.

#include <algorithm>

#include "tables/table_traits.h"
#include "trailkeep/history/layout.h"
#include "trailkeep/target/cluster.h"
#include "views.h"

namespace trailkeep::history {

target::ViewedTable viewed_table(target::Target& target, const HistoryTable& table) {
  const Definition& latest = table.definitions.back();
  target::ViewedTable viewed{.name = table.name,
                             .stored_name = table.stored_name,
                             .schema = table.schema,
                             .slots = table.slots,
                             .pruned_csn = table.pruning ? table.pruning->csn : "",
                             .is_distributed = is_distributed(target, table.name),
                             .matched_by = table.matched_by(latest),
                             .keys_may_repeat = keys_may_repeat(table, latest),
                             .goes_by_spelling = goes_by_spelling(table, latest)};
  for (const Definition& definition : table.definitions) {
    viewed.may_have_outages |= trail::is_from_our_extract(definition.source);
    viewed.definitions.push_back({.first_seq = definition.first_seq, .key = definition.key});
    for (const Definition::Column& column : definition.columns) {
      const auto stored = std::ranges::find(table.schema->columns, column.name, &TargetColumn::name);
      viewed.definitions.back().columns.push_back(
          {column.name, column.type, column.slot,
           stored != table.schema->columns.end() && may_fall_short(column.type, stored->type)});
    }
  }
  return viewed;
}

}  // namespace trailkeep::history
