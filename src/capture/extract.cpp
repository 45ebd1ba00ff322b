// A table is taken up at one place in the log: the trail gets all other changes up to there, then the table's
// snapshot, and from then on its changes too. So the trail is in CSN order throughout, and a snapshot that a
// kill cut short is simply taken at a later place.
#include "trailkeep/capture/extract.h"

#include <algorithm>

#include "log_reader.h"
#include "snapshot.h"
#include "trail_end.h"
#include "trailkeep/base/lock_file.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::capture {
namespace {

constexpr std::chrono::seconds kSnapshotSyncInterval{1};
// Autovacuum gives way after a second.
constexpr std::chrono::milliseconds kFirstLockWait{1500};
constexpr std::chrono::milliseconds kLaterLockWait{200};

Descriptor lock_group(const params::ExtractSpec& group) { return lock_file(state_path(group) + ".lock"); }

std::string selection_text(const params::TableList& selected) {
  std::string text;
  for (const params::TableSelection& table : selected.tables) text += "+" + table.name.text();
  for (const params::NamePattern& name : selected.excluded_tables) text += "-" + name.text();
  return text;
}

void check_before_start(const params::ExtractSpec& group, Source& source) {
  if (group.trail.empty())
    fail(errors::kParameters, "{} names no trail; set `trail:` or pass --trail PREFIX", group.file);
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

// The place from which the source can send its log again.
std::optional<Lsn> place_of(const std::optional<Source::Slot>& slot) {
  return slot && !slot->is_lost ? std::optional(slot->confirmed) : std::nullopt;
}

void refuse_unknown_slot(const params::ExtractSpec& group, Source& source) {
  if (!source.slot()) return;
  fail(errors::kSlotTaken,
       "the source has slot {}, but there is no {}: does another extract have this name?\n"
       "  if not, start afresh:  trailkeep extract {} --remove",
       source.name, state_path(group), group.arguments);
}

// Why the slot cannot give all that follows `read`; null if it can.
const char* fault_of(const std::optional<Source::Slot>& slot, Lsn read) {
  return !slot                    ? "is gone"
         : slot->is_lost          ? "has lost its log to max_slot_wal_keep_size"
         : slot->confirmed > read ? "has been read past the trail's end"
                                  : nullptr;
}

[[noreturn]] void refuse_slot(const params::ExtractSpec& group, const Source& source, const char* fault,
                              Lsn read) {
  fail(errors::kSlotLost,
       "slot {} {}, so changes after {} may be missing\n  start afresh, with new snapshots:  trailkeep "
       "extract {} --remove",
       source.name, fault, lsn_text(read), group.arguments);
}

// Nothing is made at the source before its tables are known to be fit.
State opening_state(const params::ExtractSpec& group, Source& source) {
  check_before_start(group, source);
  const std::optional<State> state = read_state(group);
  if (!state) refuse_unknown_slot(group, source);
  const Source::Tables tables = opening_tables(group, source, state);
  // First of all, since whatever follows may fail for a long time.
  if (state) source.withdraw_unfit(tables);
  if (state && state->lsn != 0) return *state;
  refuse_obstacles(Findings(tables, group.selected, source.exclusions).obstacles);
  State opening = state.value_or(State());
  // A group that has run before has missed changes. Only snapshots fix that, even under `snapshot: false`.
  if (state ? !state->tables.empty() : !trail::list_trail(real_files(), group.trail).empty()) {
    for (const auto& [id, table] : tables.selected) opening.to_reload.insert(table.name);
  }
  return opening;
}

class Extract {
 public:
  Extract(const params::ExtractSpec& group, trail::WorkerControl& worker)
      : group_(group),
        worker_(worker),
        lock_(lock_group(group)),
        source_(group, worker),
        journal_(group, opening_state(group, source_), worker, place_of(source_.slot())),
        catalog_monitor_(group, source_, journal_, worker),
        log_(group, source_, journal_, catalog_monitor_, worker) {}

  void run(bool once) {
    open_slot();
    worker_.update([](trail::WorkerControl::Facts& facts) { facts.is_connected = true; });
    if (once) {
      source_.present();
      do {
        settle_tables();
        log_.catch_up(catalog_monitor_.scanned_at());
      } while (!journal_.state.gaps.empty() || !locked_.empty());
      return refuse_obstacles(catalog_monitor_.obstacles());
    }
    try {
      for (;;) {
        settle_tables();
        log_.follow();
      }
    } catch (const trail::WorkerControl::Stopped&) {
      if (!journal_.is_in_transaction()) journal_.make_durable();
      throw;
    }
  }

 private:
  void open_slot() {
    const std::optional<Source::Slot> slot = log_.await_free_slot();
    if (journal_.state.lsn == 0) return begin_fresh(slot.has_value());
    if (const Lsn flushed = source_.flushed(); flushed < journal_.state.lsn) {
      note_restore(slot ? slot->confirmed : flushed);
      refuse_shorter_log(flushed, journal_.state.lsn);
    }
    require_whole(slot);
    catalog_monitor_.require_whole_publication();
    // The server may now lack commits that the trail has, and have others in their place.
    const std::string timeline = source_.timeline();
    if (timeline != journal_.state.timeline || !log_.agrees_with_trail(slot->confirmed))
      note_restore(slot->confirmed);
    journal_.state.timeline = timeline;
    log::info("reading slot {} from {}", source_.name, lsn_text(journal_.state.lsn));
  }

  void begin_fresh(bool has_slot) {
    const Lsn highest_csn = read_trail_end(group_.trail, UINT64_MAX, worker_).highest_csn;
    if (const Lsn flushed = source_.flushed(); flushed < highest_csn)
      refuse_shorter_log(flushed, highest_csn);
    // Some of these may be gone from the source, and will get no snapshot.
    std::map<std::string, Moment> forgotten;
    if (journal_.state.tables.empty()) forgotten = tables_in_trail(group_.trail, worker_);
    journal_.state.timeline = source_.timeline();
    if (!has_slot) source_.create();
    const Moment start{source_.slot().value().confirmed, source_.clock().moment.time};
    if (journal_.state.tables.empty()) journal_.vouch_for(start);
    journal_.note_read_up_to(start.lsn);
    journal_.state.last_commit = {start.lsn};
    for (const auto& [name, since] : forgotten)
      journal_.mark_gap(name, since, "the extract's state was lost");
    journal_.open_gap_in_all("the slot was removed");
    log::info("created slot and publication {}", source_.name);
  }

  void require_whole(const std::optional<Source::Slot>& slot) {
    const char* fault = fault_of(slot, journal_.state.lsn);
    if (fault == nullptr) return;
    journal_.open_gap_in_all("the slot was lost");
    refuse_slot(group_, source_, fault, journal_.state.lsn);
  }

  // A CSN after `shared` may mean two things, so the gaps begin there.
  void note_restore(Lsn shared) {
    journal_.state.sound.lsn = std::min(journal_.state.sound.lsn, shared);
    journal_.open_gap_in_all("the source failed over or was restored");
  }

  // History is asked by CSN, so those of one trail must never fall.
  [[noreturn]] void refuse_shorter_log(Lsn flushed, Lsn read) const {
    fail(errors::kSourceWentBack,
         "the source has gone back in time: its log ends at {0}, and the trail has read up to {1}\n"
         "  move the log past there as a superuser, and start again; new snapshots follow:\n"
         "    DO $$ BEGIN WHILE pg_current_wal_lsn() < '{1}' LOOP "
         "PERFORM pg_logical_emit_message(false, 'trailkeep', ''), pg_switch_wal(); END LOOP; END $$\n"
         "  or start afresh, with another trail and other history tables:  trailkeep extract {2} --remove",
         lsn_text(flushed), lsn_text(read), group_.arguments);
  }

  void settle_tables() {
    const CatalogMonitor::PendingActions actions = catalog_monitor_.scan();
    journal_.make_durable();
    const std::set<TableName> were_locked = std::exchange(locked_, {});
    for (const SourceTable& table : actions.to_withdraw) {
      if (!source_.try_to_withdraw(table)) locked_.insert(table.name);
    }
    if (!actions.to_forget.empty() || !actions.to_rekey.empty()) log_.catch_up(source_.present());
    for (const auto& [id, terms] : actions.to_rekey) journal_.state.terms[id] = terms;
    for (const TableId id : actions.to_forget) journal_.forget(id);
    journal_.make_durable();
    if (!actions.to_take_up.empty()) {
      const std::map<TableId, SourceTable> tables = publish_newcomers(were_locked);
      if (tables.empty()) return show_locked(were_locked);
      take_up(tables);
    }
    show_locked(were_locked);
    if (locked_.empty()) journal_.state.selection = selection_text(group_.selected);
    // So that no later gap reaches back before these snapshots.
    if (!actions.is_empty()) catalog_monitor_.scan();
    journal_.make_durable();
  }

  // Their terms are durable first, since a start may find a snapshot in the trail alone.
  std::map<TableId, SourceTable> publish_newcomers(const std::set<TableName>& were_locked) {
    const CatalogMonitor::PendingActions actions = catalog_monitor_.scan();
    // These have gone only just now, and another may have taken the name; the next survey brings them again.
    if (!actions.to_forget.empty()) return {};
    std::map<TableId, SourceTable> tables;
    std::vector<TableId> ids;
    for (const auto& [id, table] : actions.to_take_up) {
      // Whoever else published it may have set a filter.
      const auto known = journal_.state.terms.find(id);
      const bool is_ours = table.is_published && known != journal_.state.terms.end() &&
                           known->second.membership == table.terms.membership;
      if (!is_ours && !source_.try_to_publish(
                          table, were_locked.contains(table.name) ? kLaterLockWait : kFirstLockWait)) {
        locked_.insert(table.name);
        continue;
      }
      worker_.beat();
      tables[id] = table;
      ids.push_back(id);
    }
    const Source::Tables published = source_.tables();
    for (auto& [id, shape] : read_shapes(source_.sql, ids)) {
      journal_.state.terms[id] = published.selected.contains(id) ? published.selected.at(id).terms : Terms();
      journal_.state.shapes[id] = std::move(shape);
    }
    journal_.make_durable();
    return tables;
  }

  void take_up(const std::map<TableId, SourceTable>& tables) {
    // A table that came by itself had rows before it could be published, and no one else will load them.
    const bool copies = group_.snapshot || journal_.state.selection == selection_text(group_.selected);
    worker_.update([](trail::WorkerControl::Facts& facts) { facts.at_end = false; });
    show_activity("waiting for the source's open transactions to end");
    ConsistentView view(group_, ConsistentView::Use::Here, worker_,
                        [this] { catalog_monitor_.protect_source(); });
    Snapshots snapshots{group_,           view,   source_.clock().moment.time, source_, journal_,
                        catalog_monitor_, worker_};
    log_.catch_up(view.lsn);
    for (const auto& [id, table] : tables) snapshots.define(id, table);
    journal_.flush();
    auto saved_at = std::chrono::steady_clock::now();
    for (const auto& [id, table] : tables) {
      if (copies || journal_.state.gaps.contains(id) || journal_.state.to_reload.contains(table.name))
        snapshots.copy(id, table);
      journal_.take_up(id, table.name);
      journal_.flush();
      // The state grows with the tables, so it is not written for each. A start finds the rest in the trail.
      if (std::chrono::steady_clock::now() < saved_at + kSnapshotSyncInterval) continue;
      journal_.make_durable();
      saved_at = std::chrono::steady_clock::now();
    }
    show_activity("");
  }

  void show_locked(const std::set<TableName>& were_locked) {
    const auto text = [](const TableName& name) {
      return fmt::format("waiting for another session's lock on {}", printable(name.text()));
    };
    for (const TableName& name : locked_) {
      if (!were_locked.contains(name)) log::warn("{}", text(name));
    }
    show_activity(locked_.empty() ? "" : text(*locked_.begin()));
  }

  void show_activity(const std::string& text) {
    worker_.update([&](trail::WorkerControl::Facts& facts) { facts.activity = text; });
  }

  const params::ExtractSpec& group_;
  trail::WorkerControl& worker_;
  Descriptor lock_;
  Source source_;
  Journal journal_;
  CatalogMonitor catalog_monitor_;
  LogReader log_;
  std::set<TableName>
      locked_;  // so that the publication could not be altered; the others do not wait for them
};

}  // namespace

void extract(const params::ExtractSpec& group, bool once, trail::WorkerControl& worker) {
  Extract(group, worker).run(once);
}

SourceCheck check_source(const params::ExtractSpec& group) {
  const trail::WorkerControl worker;
  Source source(group, worker);
  check_before_start(group, source);
  source.require_whole_publication();
  const std::optional<State> state = read_state(group);
  if (!state) refuse_unknown_slot(group, source);
  if (state && state->lsn != 0) {
    // A running extract is ahead of its state file.
    if (const char* fault = fault_of(source.slot(), UINT64_MAX))
      refuse_slot(group, source, fault, state->lsn);
    if (state->position && trail::list_trail(real_files(), group.trail).empty())
      fail(errors::kTrailMissing, "the trail {} has no file, though the extract has written to it",
           group.trail);
  }
  const Source::Tables tables = opening_tables(group, source, state);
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

std::optional<uint64_t> retained_wal_bytes(const params::ExtractSpec& group) {
  const trail::WorkerControl worker;
  const std::optional<Source::Slot> slot = Source(group, worker).slot();
  return slot ? std::optional(slot->retained_bytes) : std::nullopt;
}

void remove_from_source(const params::ExtractSpec& group) {
  const Descriptor lock = lock_group(group);
  const trail::WorkerControl worker;
  Source(group, worker).remove();
  // The tables are kept, so that a later start can mark their gaps.
  if (std::optional<State> state = read_state(group)) {
    state->lsn = 0;
    state->position.reset();
    state->selection.clear();
    write_state(group, *state);
  }
}

void export_snapshot(const params::ExtractSpec& group,
                     const std::function<void(const std::string& snapshot, const std::string& csn)>& use) {
  const std::optional<State> state = read_state(group);
  if (group.snapshot || !state || state->selection != selection_text(group.selected)) {
    fail(errors::kSourceNotReady,
         "an export must begin after capture has: set `snapshot: false`, and first run "
         "`trailkeep extract {} --once`",
         group.arguments);
  }
  const trail::WorkerControl worker;
  const ConsistentView view(group, ConsistentView::Use::Exported, worker);
  use(view.exported_name, lsn_text(view.lsn));
}

}  // namespace trailkeep::capture
