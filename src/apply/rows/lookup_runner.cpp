#include "trailkeep/apply/rows/lookup_runner.h"

#include "trailkeep/base/log.h"

namespace trailkeep::apply {
namespace {

using Frequency = params::Lookup::Frequency;
using OnError = params::Lookup::OnError;

mapping::LookupRow first_result_row(target::Sink& target, const params::Lookup& lookup,
                                    std::span<const Value> parameters) {
  mapping::LookupRow row;
  const auto keep_first = [&](std::span<const std::string> names, std::span<const Value> values) {
    row = {{names.begin(), names.end()}, OwnedRow(values)};
    return false;
  };
  if (!lookup.query.empty()) {
    target.run(lookup.query, parameters, keep_first);
    return row;
  }
  std::vector<std::string> names;
  names.reserve(lookup.parameters.size());
  for (const auto& parameter : lookup.parameters) names.push_back(parameter.assignment.name);
  target.call(lookup.procedure, names, parameters, keep_first);
  return row;
}

}  // namespace

LookupRunner::Key LookupRunner::key_of(const params::Lookup& lookup) {
  return {lookup.frequency == Frequency::SourceRow ? nullptr : &lookup, lookup.id};
}

const mapping::LookupRow* LookupRunner::standing(const params::Lookup& lookup, Position transaction,
                                                 Position change) {
  const auto found = lookup.frequency == Frequency::Map ? results_.end() : results_.find(key_of(lookup));
  if (found == results_.end()) return nullptr;
  const Result& result = found->second;
  const bool stands = lookup.frequency == Frequency::Once ||
                      (lookup.frequency == Frequency::Transaction ? result.transaction == transaction
                                                                  : result.change == change);
  return stands ? &result.row : nullptr;
}

const mapping::LookupRow& LookupRunner::run(target::Sink& target, const params::Lookup& lookup,
                                            std::span<const Value> parameters, Position transaction,
                                            Position change) {
  const bool continues = lookup.on_error != OnError::Fatal && lookup.on_error != OnError::Final;
  Result result{.transaction = transaction, .change = change};
  if (continues) target.savepoint();
  try {
    result.row = first_result_row(target, lookup, parameters);
    if (continues) target.release_savepoint();
  } catch (const RowError& error) {
    if (continues) target.rollback_savepoint();
    if (!continues || lookup.on_error == OnError::Raise) throw;
    log::write(lookup.on_error == OnError::Report ? log::Level::Warning : log::Level::Debug,
               fmt::format("SQLEXEC {} failed at file {}, RBA {}: {}", lookup.id, change.seqno, change.rba,
                           error.what()));
  }
  return (results_[key_of(lookup)] = std::move(result)).row;
}

void LookupRunner::forget_from(Position change) {
  std::erase_if(results_, [&](const auto& entry) { return entry.second.change >= change; });
}

void LookupRunner::forget_from(Position change, std::span<const params::Lookup> only) {
  for (const params::Lookup& lookup : only) {
    const auto found = results_.find(key_of(lookup));
    if (found != results_.end() && found->second.change >= change) results_.erase(found);
  }
}

}  // namespace trailkeep::apply
