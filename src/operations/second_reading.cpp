#include "second_reading.h"

#include "trailkeep/base/text.h"
#include "upcoming.h"

namespace trailkeep::operations {
namespace {

// History has no index on the CSN, so it is read once for this many.
constexpr size_t kTransactionsPerLook = 200'000;

}  // namespace

SecondReading::SecondReading(apply::Checkpoint filter, PastWork& past, apply::ExceptionTable& exceptions)
    : filter_(std::move(filter)), past_(past) {
  exceptions.visit(0, std::nullopt, [&](const apply::Exception& exception) {
    if (exception.closed_at) return true;
    if (exception.csn.empty()) {
      open_by_position_.emplace(exception.position, exception.id);
    } else {
      open_by_name_[{exception.csn, exception.transaction_id}].push_back(exception.id);
    }
    return true;
  });
}

void SecondReading::add(const trail::Transaction& transaction, trail::Reader& reader) {
  // The group would stop at a contradiction, and may then be told to take it as new.
  const apply::Disposition disposition =
      disposition_of(filter_, transaction).value_or(apply::Disposition::New);
  apply::advance(filter_, transaction, disposition);
  if (disposition != apply::Disposition::New) return skipped_work.add(transaction, reader);
  supersede_exceptions_of(transaction);
  if (transaction.csn) unchecked_.emplace(transaction.csn->text(), transaction.id);
  if (unchecked_.size() >= kTransactionsPerLook) doubles_history();
  applied.add(transaction, reader);
}

bool SecondReading::doubles_history() {
  doubles_history_ = doubles_history_ || past_.history_holds_any(unchecked_);
  unchecked_.clear();
  return doubles_history_;
}

void SecondReading::supersede_exceptions_of(const trail::Transaction& transaction) {
  if (!transaction.csn) {
    const auto end = open_by_position_.lower_bound(transaction.end.position);
    for (auto open = open_by_position_.lower_bound(transaction.begin); open != end; ++open)
      superseded_exceptions.push_back(open->second);
  } else if (const auto open =
                 open_by_name_.extract({printable(transaction.csn->text()), printable(transaction.id)})) {
    superseded_exceptions.insert(superseded_exceptions.end(), open.mapped().begin(), open.mapped().end());
  }
}

}  // namespace trailkeep::operations
