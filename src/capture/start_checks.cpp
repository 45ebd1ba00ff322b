#include "start_checks.h"

#include "findings.h"
#include "trailkeep/capture/extract.h"
#include "trailkeep/trail/listing.h"
#include "user_tokens.h"

namespace trailkeep::capture {
namespace {

void check_before_start(const params::ExtractSpec& group, Source& source, FileSystem& files) {
  if (group.trail.empty())
    fail(errors::kParameters, "{} names no trail; set `trail:` or pass --trail PREFIX", group.file);
  refuse_trail_of_other_extract(group, files);
  source.require_fitness();
  for (const params::TableSelection& table : group.selected.tables) UserTokens(table, group, source.sql);
}

// Throws for a new entry of `tableexclude` that would keep nothing out.
Source::Tables opening_tables(const params::ExtractSpec& group, Source& source,
                              const std::optional<State>& state) {
  const Exclusions::Matches accepted = state ? state->exclusions : Exclusions::Matches();
  source.exclusions = Exclusions(group.selected, accepted);
  Source::Tables tables = source.tables();
  refuse_idle_exclusions(tables, group.selected, source.exclusions, accepted);
  return tables;
}

void refuse_unknown_slot(const params::ExtractSpec& group, Source& source) {
  if (!source.slot()) return;
  fail(errors::kSlotTaken,
       "the source has slot {}, but there is no {}: does another extract have this name?\n"
       "  if not, start afresh:  trailkeep extract {} --remove",
       source.name, state_path(group), group.arguments);
}

}  // namespace

const char* fault_of(const std::optional<Source::Slot>& slot, Lsn read) {
  return !slot                    ? "is gone"
         : slot->is_lost          ? "has lost its log to max_slot_wal_keep_size"
         : slot->confirmed > read ? "has been read past the trail's end"
                                  : nullptr;
}

void refuse_slot(const params::ExtractSpec& group, const Source& source, const char* fault, Lsn read) {
  fail(errors::kSlotLost,
       "slot {} {}, so changes after {} may be missing\n  start afresh, with new snapshots:  trailkeep "
       "extract {} --remove",
       source.name, fault, lsn_text(read), group.arguments);
}

State opening_state(const params::ExtractSpec& group, Source& source, FileSystem& files) {
  check_before_start(group, source, files);
  const std::optional<State> state = read_state(group, files);
  if (!state) refuse_unknown_slot(group, source);
  const Source::Tables tables = opening_tables(group, source, state ? state : read_state_copy(group, files));
  // First of all, since whatever follows may fail for a long time.
  if (state) source.withdraw_unfit(tables);
  if (state && state->lsn != 0) return *state;
  refuse_obstacles(Findings(tables, group.selected, source.exclusions).obstacles);
  State opening = state.value_or(State());
  opening.exclusions = source.exclusions.matches();
  // A group that has run before has missed changes. Only snapshots fix that, even under `snapshot: false`.
  if (state ? !state->tables.empty() : !trail::list_trail(files, group.trail).empty()) {
    for (const auto& [id, table] : tables.selected) opening.to_reload.insert(table.name);
  }
  return opening;
}

SourceCheck check_source(const params::ExtractSpec& group) {
  const trail::WorkerControl worker;
  FileSystem& files = worker.disk();
  Source source(group, worker);
  check_before_start(group, source, files);
  source.require_whole_publication();
  const std::optional<State> state = read_state(group, files);
  if (!state) refuse_unknown_slot(group, source);
  if (state && state->lsn != 0) {
    // A running extract is ahead of its state file.
    if (const char* fault = fault_of(source.slot(), UINT64_MAX))
      refuse_slot(group, source, fault, state->lsn);
    if (state->position && trail::list_trail(files, group.trail).empty())
      fail(errors::kTrailMissing, "the trail {} has no file, though the extract has written to it",
           group.trail);
  }
  const Source::Tables tables = opening_tables(group, source, state ? state : read_state_copy(group, files));
  const Findings findings(tables, group.selected, source.exclusions);
  refuse_obstacles(findings.obstacles);
  SourceCheck check{.notes = findings.withheld};
  check.notes.insert(check.notes.end(), findings.notes.begin(), findings.notes.end());
  if (source.may_take_us_for_standby())
    check.notes.emplace_back(
        "synchronous_standby_names may match the extract, which never acts as a standby: commits wait for a "
        "real one");
  for (const auto& [id, table] : tables.selected) check.tables.push_back(table.name.text());
  return check;
}

}  // namespace trailkeep::capture
