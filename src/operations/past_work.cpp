#include "past_work.h"

#include <algorithm>

#include "trailkeep/base/error.h"
#include "trailkeep/history/catalog.h"

namespace trailkeep::operations {

PastWork::PastWork(target::Target& target, std::string group) : target_(target), group_(std::move(group)) {
  history::Catalog catalog(target, group_);
  for (history::HistoryTable& table : catalog.read()) {
    if (catalog.describe(table)) history_tables_.push_back(table.name);
  }
  history::await_commits(target, history_tables_);
}

apply::Checkpoint PastWork::as_checkpoint() {
  apply::Checkpoint checkpoint;
  uint64_t last_seq = 0;
  // A gap has the CSN where it starts, which may lie before the rows that precede it.
  visit_history("_seq, _csn, _commit_time", "WHERE _op <> 'gap' ORDER BY _seq DESC LIMIT 1", {},
                [&](std::span<const Value> row) {
                  if (target::count_in(row[0]) < last_seq) return;
                  last_seq = target::count_in(row[0]);
                  checkpoint.csn = row[1].is_null() ? std::nullopt : std::optional(Csn(to_text(row[1])));
                  checkpoint.commit_time = to_instant(parse_date_time(to_text(row[2])).value());
                });
  if (checkpoint.csn) {
    visit_history("DISTINCT _txid", "WHERE _csn = ? AND _op <> 'gap'",
                  std::array{Value::text(checkpoint.csn->text())},
                  [&](std::span<const Value> row) { checkpoint.ids_at_csn.insert(to_text(row[0])); });
  }
  visit_history("_seq", "ORDER BY _seq DESC LIMIT 1", {},
                [&](std::span<const Value> row) { last_seq = std::max(last_seq, target::count_in(row[0])); });
  checkpoint.next_history_seq = std::max(last_seq, highest("history_definitions", "first_seq")) + 1;
  checkpoint.next_exception_id = highest("exceptions", "id") + 1;
  return checkpoint;
}

bool PastWork::history_holds_any(const Names& transactions) {
  bool found = false;
  if (transactions.empty() || history_tables_.empty()) return found;
  visit_history("_csn, _txid", "", {}, [&](std::span<const Value> row) {
    found = found || transactions.contains({to_text(row[0]), to_text(row[1])});
  });
  return found;
}

void PastWork::visit_history(std::string_view columns, std::string_view rest,
                             std::span<const Value> parameters,
                             const std::function<void(std::span<const Value>)>& visit) {
  for (const TableName& table : history_tables_) {
    target_.run(fmt::format("SELECT {} FROM {} {}", columns, target_.quote(table), rest), parameters,
                [&](auto /*names*/, std::span<const Value> row) {
                  visit(row);
                  return true;
                });
  }
}

uint64_t PastWork::highest(std::string_view own_table, std::string_view column) {
  const TableName table = target_.own_table(own_table);
  uint64_t number = 0;
  if (target_.describe(table) == nullptr) return number;
  target_.run(fmt::format("SELECT {0} FROM {1} WHERE group_name = ? ORDER BY {0} DESC LIMIT 1", column,
                          target_.quote(table)),
              std::array{Value::text(group_)}, [&](auto /*names*/, std::span<const Value> row) {
                number = target::count_in(row[0]);
                return false;
              });
  return number;
}

}  // namespace trailkeep::operations
