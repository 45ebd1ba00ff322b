#include "change_applier.h"

#include "error_policy.h"
#include "trailkeep/base/clock.h"
#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"

namespace trailkeep::apply {

using mapping::Count;
using Response = params::ErrorRule::Response;

void ChangeApplier::apply(const Work& work, mapping::Counts& counts) {
  const uint64_t replaced = counts[Count::ReplacedCharacters];
  const Count outcome = [&] {
    if (work.route.predates(work.transaction)) return Count::BeforeInstantiation;
    if (work.change.kind == trail::Change::Kind::Unsupported) {
      fail(ExitCode::Data, "not supported: {}", work.change.problem);
    }
    const std::optional<RowError>& doom = work.retrial.doom;
    const bool spared = work.route.main.map->managed_history && !work.retrial.doomed_by_history;
    if (!doom || spared || work.change.kind == trail::Change::Kind::LobPiece) return run_main(work, counts);
    doubted_.insert(work.route.main.table);
    const bool has_map = work.retrial.doomed_to_exception_map && work.route.for_exceptions;
    return has_map ? send_to_exception_map(work, *doom, true, counts) : discard(work, *doom);
  }();
  ++counts[outcome];
  if (counts[Count::ReplacedCharacters] != replaced && parts_.group.bad_characters.warn) {
    warn_once(work, "altered", "characters were replaced or escaped, as the group's settings ask");
  }
  if (outcome == Count::Ignored && work.change.kind == trail::Change::Kind::Truncate) {
    log::info("{} was truncated; {} keeps its rows, as its map does not get truncates",
              work.change.table->name, work.route.main.table->name.text());
  }
}

Count ChangeApplier::run_main(const Work& work, mapping::Counts& counts) {
  const RowOutput::Manner manner{work.singly, work.retrial.lets_wait(work.change.record.position)};
  for (int attempt = 0;; ++attempt) {
    try {
      return parts_.output.run(work.route.main, {work.change, work.transaction}, manner, counts);
    } catch (const RowError& error) {
      if (const auto outcome = respond(work, error, attempt, counts)) return *outcome;
    }
  }
}

// Nothing means: try again.
std::optional<Count> ChangeApplier::respond(const Work& work, const RowError& error, int attempt,
                                            mapping::Counts& counts) {
  const params::ErrorRule rule = rule_for(parts_.group, *work.route.main.map, error);
  const bool from_database = parts_.output.failed_in_database();
  if (!from_database) doubted_.insert(work.route.main.table);
  replay_if_ruled(*work.route.main.map, error, work.retrial);
  switch (rule.response) {
    case Response::Ignore:
      parts_.output.undo();
      warn_once(work, "ignored", error.what());
      return Count::ErrorsIgnored;
    case Response::Discard: parts_.output.undo(); return discard(work, error);
    case Response::Exception:
      parts_.output.undo();
      return send_to_exception_map(work, error, from_database, counts);
    case Response::RetryOperation:
      if (attempt >= rule.max_retries || parts_.stop.stop_requested()) break;
      parts_.output.undo();
      pause(rule.delay);
      return std::nullopt;
    default: break;
  }
  throw RowError(error);
}

void ChangeApplier::replay_if_ruled(const params::MapSpec& map, const RowError& error,
                                    Retrial& retrial) const {
  const params::ErrorRule rule = rule_for(parts_.group, map, error);
  if (rule.response == Response::RetryTransaction && retrial.attempts < rule.max_retries) {
    ++retrial.attempts;
    log::warn("{}; trying the transaction again, {} of {}", error.what(), retrial.attempts, rule.max_retries);
    pause(rule.delay);
    throw Replay();
  }
  const bool spared = !retrial.doom || (map.managed_history && !retrial.doomed_by_history);
  if (spared &&
      (rule.response == Response::DiscardTransaction || rule.response == Response::ExceptionTransaction)) {
    retrial.doom = error.within("in this transaction");
    retrial.doomed_by_history = map.managed_history;
    retrial.doomed_to_exception_map = rule.response == Response::ExceptionTransaction;
    throw Replay();
  }
}

Count ChangeApplier::send_to_exception_map(const Work& work, const RowError& error, bool from_database,
                                           mapping::Counts& counts) {
  if (left_out(work) != ExceptionContent::LeftOut::Nothing) return discard(work, error);
  const mapping::LastError last_error{error_number(error), error.what(),
                                      trail::operation_name(work.change.record.io_type), from_database};
  Leg& leg = *work.route.for_exceptions;
  try {
    const Count outcome =
        parts_.output.run(leg, {work.change, work.transaction, &last_error}, {work.singly}, counts);
    // The change must leave a record somewhere.
    if (outcome != mapping::applied(work.change.kind)) return discard(work, error);
  } catch (const RowError& second) {
    doubted_.insert(leg.table);
    fail(ExitCode::Data, "{}; and its exception map to {} failed too: {}", error.what(),
         leg.table->name.text(), second.what());
  }
  warn_once(work, "sent to its exception map", error.what());
  return Count::SentToExceptionMap;
}

ExceptionContent::LeftOut ChangeApplier::left_out(const Work& work) {
  const Leg& leg = work.route.main;
  return content_.left_out(*leg.map, leg.definition(), {work.change, work.transaction});
}

Count ChangeApplier::discard(const Work& work, const RowError& error) {
  const Leg& leg = work.route.main;
  if (left_out(work) == ExceptionContent::LeftOut::Everything) return Count::Filtered;
  Exception exception{.id = parts_.next_exception_id++,
                      .recorded_at = parts_.clock.now(),
                      .position = work.change.record.position,
                      .csn = work.transaction.csn ? printable(work.transaction.csn->text()) : "",
                      .transaction_id = printable(work.transaction.id),
                      .source = printable(leg.source->name),
                      .target = leg.table->name,
                      .map_number = work.route.map_number,
                      .operation = std::string(trail::operation_name(work.change.record.io_type)),
                      .error_number = error_number(error),
                      .message = printable(error.what())};
  content_.fill(exception, *leg.map, leg.definition(), {work.change, work.transaction});
  parts_.output.write_own(parts_.exceptions.insertion(exception, parts_.output.arena()), work.singly);
  warn_once(work, "discarded", error.what());
  return Count::Discarded;
}

// A fault tends to come by the thousand; the counts and the exceptions table tell the rest.
void ChangeApplier::warn_once(const Work& work, std::string_view what, std::string_view why) {
  if (!warned_.emplace(work.route.tally, what).second) return;
  const Position position = work.change.record.position;
  log::warn("a change to {} for {} is {}: {}\n  at {}, RBA {}; more like it are counted, not logged",
            work.change.table->name, work.route.main.table->name.text(), what, why,
            parts_.reader.path_of(position.seqno), position.rba);
}

void ChangeApplier::pause(std::chrono::milliseconds time) const {
  const KnownWait waiting;
  sleep_unless_stopped(time, parts_.stop);
}

}  // namespace trailkeep::apply
