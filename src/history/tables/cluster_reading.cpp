#include "cluster_reading.h"

#include <algorithm>

#include "trailkeep/base/error.h"
#include "trailkeep/history/chain.h"
#include "trailkeep/history/layout.h"
#include "trailkeep/target/history_dialect.h"

namespace trailkeep::history {

std::unique_ptr<ClusterReading> ClusterReading::prepare(target::Target& target, const std::string& group,
                                                        const std::vector<HistoryTable>& tables) {
  const target::Cluster* cluster = history_dialect(target).cluster();
  if (cluster == nullptr || !cluster->is_present(target)) return nullptr;
  auto reading = std::make_unique<ClusterReading>(target, *cluster, group);
  for (const HistoryTable& table : tables) {
    if (table.schema != nullptr && is_distributed(target, table.name))
      reading->highest_seq_[table.name] =
          highest(target, table.name, field::kSeq, field::kSeq > 0U).value_or(0);
  }
  return reading;
}

ClusterReading::ClusterReading(target::Target& target, const target::Cluster& cluster, std::string group)
    : target_(target), cluster_(cluster), group_(std::move(group)) {
  cluster_.begin_reading(target_, group_);
}

ClusterReading::~ClusterReading() {
  try {
    cluster_.end_reading(target_, group_);
  } catch (const Error&) {
    // The connection is of no more use, and the lock goes with it.
  }
}

void ClusterReading::set_horizons(std::vector<HistoryTable>& tables) {
  using namespace seal_field;
  Chain chain(target_, group_);
  for (HistoryTable& table : tables) {
    if (table.schema == nullptr || !is_distributed(target_, table.name)) continue;
    const std::optional<Entry> last = chain.find_first(
        kKind == Value::text(kRowsEntry) && kTable == Value::text(table.stored_name), kNumber.falling());
    table.horizon = std::max(highest_seq_[table.name], last ? last->last_seq : 0);
  }
  if (std::ranges::any_of(tables, [](const HistoryTable& table) { return table.horizon.has_value(); }))
    cluster_.await_workers(target_);
}

void await_commits(target::Target& target, std::span<const TableName> tables) {
  if (std::ranges::any_of(tables, [&](const TableName& table) { return is_distributed(target, table); }))
    history_dialect(target).cluster()->await_workers(target);
}

}  // namespace trailkeep::history
