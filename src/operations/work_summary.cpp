#include "work_summary.h"

#include <fmt/core.h>

#include "trailkeep/base/text.h"
#include "trailkeep/operations/wording.h"
#include "trailkeep/value/date_time.h"

namespace trailkeep::operations {
namespace {

std::string span_of(const std::string& first, const std::string& last) {
  return first == last ? first : first + " to " + last;
}

}  // namespace

void WorkSummary::add(const trail::Transaction& transaction, trail::Reader& reader) {
  if (transactions_++ == 0) first_time_ = transaction.commit_time;
  last_time_ = transaction.commit_time;
  if (!first_csn_) first_csn_ = transaction.csn;
  if (transaction.csn) last_csn_ = transaction.csn;
  while (const trail::Change* change = reader.next_change()) {
    if (change->kind == trail::Change::Kind::Ddl || change->is_mark()) continue;
    ++changes_;
    if (change->table != nullptr) ++changes_by_table_[change->table->name];
  }
}

void WorkSummary::count_as_skipped(mapping::Counts& totals) const {
  totals[mapping::Count::Transactions] += transactions_;
  totals[mapping::Count::Changes] += changes_;
  totals[mapping::Count::Skipped] += changes_;
}

std::string WorkSummary::headline() const {
  return fmt::format("{} with {}{}, committed {}", count_of(transactions_, "transaction"),
                     count_of(changes_, "change"),
                     first_csn_ ? ", CSN " + printable(span_of(first_csn_->text(), last_csn_->text())) : "",
                     span_of(to_iso(first_time_), to_iso(last_time_)));
}

std::string WorkSummary::tables() const {
  std::string lines;
  for (const auto& [table, changes] : changes_by_table_)
    lines += fmt::format("\n  {}: {}", printable(table), count_of(changes, "change"));
  return lines;
}

}  // namespace trailkeep::operations
