// A table is taken up at one place in the log: the trail gets all other changes up to there, then the table's
// snapshot, and from then on its changes too. So the trail is in CSN order throughout, and a snapshot that a
// kill cut short is simply taken at a later place.
#include "trailkeep/capture/extract.h"

#include <algorithm>
#include <array>

#include "log_reader.h"
#include "snapshot.h"
#include "trailkeep/base/lock_file.h"
#include "trailkeep/base/log.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::capture {
namespace {

constexpr std::chrono::seconds kWaitingSurveyInterval{1};

Descriptor lock_group(const params::GroupSpec& group) { return lock_file(state_path(group) + ".lock"); }

std::string selection_text(const params::FeedSpec& feed) {
  std::string text;
  for (const params::TableSelection& table : feed.tables) text += "+" + table.name.text();
  for (const params::NamePattern& name : feed.excluded_tables) text += "-" + name.text();
  return text;
}

// What stands in the way of the tables that the group asks for, a line for each.
std::vector<std::string> obstacles_in(const Source::Tables& tables, const params::FeedSpec& feed) {
  std::vector<std::string> obstacles;
  for (const auto& [id, table] : tables.selected) {
    if (!table.obstacle.empty())
      obstacles.push_back(fmt::format("table {} {}", table.name.text(), table.obstacle));
  }
  for (const params::TableSelection& wanted : feed.tables) {
    const auto is_wanted = [&](const auto& entry) {
      return wanted.name.matches(std::array{entry.second.name.schema, entry.second.name.name});
    };
    if (wanted.name.has_wildcard() || std::ranges::any_of(tables.selected, is_wanted)) continue;
    obstacles.push_back(
        fmt::format("the source has no table {}, or only a partition of that name", wanted.name.text()));
  }
  return obstacles;
}

void refuse_obstacles(const std::vector<std::string>& obstacles) {
  std::string lines;
  for (const std::string& obstacle : obstacles) lines += "\n  " + obstacle;
  if (!lines.empty())
    fail(ExitCode::Config, "not every table can be captured; mend it, or use tableexclude:{}", lines);
}

void check_before_start(const params::GroupSpec& group, Source& source) {
  if (group.trail.empty())
    fail(ExitCode::Config, "{} names no trail; set `trail:` or pass --trail PREFIX", group.file);
  source.require_fitness();
  for (const params::TableSelection& table : group.feed->tables) UserTokens(table, group, source.sql);
}

// Nothing is made at the source before its tables are known to be fit.
State opening_state(const params::GroupSpec& group, Source& source) {
  check_before_start(group, source);
  const std::optional<State> state = read_state(group);
  if (!state && source.slot()) {
    fail(ExitCode::Config,
         "the source has slot {}, but there is no {}: does another extract have this name?\n"
         "  if not, start anew:  trailkeep extract {} --remove",
         source.name, state_path(group), group.arguments);
  }
  if (!state || state->selection.empty()) refuse_obstacles(obstacles_in(source.tables(), *group.feed));
  if (state) return *state;
  // Written before the trail's first file, which must not pass for an older one after a kill.
  State fresh{.has_unknown_past = !trail::list_trail(real_files(), group.trail).empty()};
  write_state(group, fresh);
  return fresh;
}

class Extract {
 public:
  Extract(const params::GroupSpec& group, trail::Feed& feed)
      : group_(group),
        feed_(feed),
        lock_(lock_group(group)),
        source_(group, feed),
        journal_(group, opening_state(group, source_), feed),
        log_(group, source_, journal_, feed) {}

  void run(bool once) {
    open_slot();
    feed_.update([](trail::Feed::Facts& facts) { facts.is_connected = true; });
    if (once) {
      const Lsn end = source_.present();
      settle_tables();
      log_.catch_up(end);
      return refuse_obstacles(obstacles_);
    }
    try {
      for (;;) {
        settle_tables();
        log_.follow([this] { return !survey().is_empty(); });
      }
    } catch (const trail::Feed::Stopped&) {
      if (!journal_.is_in_transaction()) journal_.make_durable();
      throw;
    }
  }

 private:
  struct Chores {
    std::vector<SourceTable> to_withdraw;
    std::vector<TableId> to_forget;
    std::map<TableId, SourceTable> to_take_up;
    std::map<TableId, Terms> to_rekey;

    bool is_empty() const {
      return to_withdraw.empty() && to_forget.empty() && to_take_up.empty() && to_rekey.empty();
    }
  };

  void open_slot() {
    std::optional<Source::Slot> slot = log_.await_free_slot();
    if (journal_.state.lsn == 0) {
      if (!slot) source_.create();
      journal_.note_read_up_to(source_.slot().value().confirmed);
      journal_.make_durable();
      return log::info("created slot and publication {}", source_.name);
    }
    const char* fault = !slot                                  ? "is gone"
                        : slot->is_lost                        ? "has lost its log to max_slot_wal_keep_size"
                        : slot->confirmed > journal_.state.lsn ? "has been read past the trail's end"
                                                               : nullptr;
    if (fault == nullptr)
      return log::info("reading slot {} from {}", source_.name, lsn_text(journal_.state.lsn));
    fail(ExitCode::Data,
         "slot {} {}, so changes after {} may be missing\n"
         "  start anew, with new snapshots:  trailkeep extract {} --remove",
         source_.name, fault, lsn_text(journal_.state.lsn), group_.arguments);
  }

  // Whether the slot has all the table's changes since it was taken up, under this name.
  bool is_unbroken(TableId id, const SourceTable& table) const {
    const State& state = journal_.state;
    return table.is_published && state.tables.contains(id) && state.tables.at(id) == table.name &&
           state.terms.contains(id) && state.terms.at(id).membership == table.terms.membership;
  }

  // A table that turns up unfit must not hold the others up, so it is only reported.
  Chores survey() {
    source_.require_whole_publication();
    const Source::Tables tables = source_.tables();
    const std::vector<std::string> obstacles = obstacles_in(tables, *group_.feed);
    for (const std::string& obstacle : obstacles) {
      if (std::ranges::count(obstacles_, obstacle) == 0) log::warn("not captured: {}", obstacle);
    }
    obstacles_ = obstacles;
    feed_.update([&](trail::Feed::Facts& facts) { facts.warnings = obstacles; });

    Chores chores;
    std::map<TableId, TableName> gone = journal_.state.tables;
    for (const auto& [id, table] : tables.strays) chores.to_withdraw.push_back(table);
    for (const auto& [id, table] : tables.selected) {
      if (table.obstacle.empty() && is_unbroken(id, table)) {
        gone.erase(id);
        if (table.terms != journal_.state.terms.at(id)) chores.to_rekey[id] = table.terms;
        continue;
      }
      // Also one that is to be taken up, since whoever published it may have set a filter.
      if (table.is_published) chores.to_withdraw.push_back(table);
      if (table.obstacle.empty()) chores.to_take_up[id] = table;
    }
    for (const auto& [id, name] : gone) chores.to_forget.push_back(id);
    return chores;
  }

  void settle_tables() {
    const Chores chores = survey();
    for (const SourceTable& table : chores.to_withdraw) source_.withdraw(table);
    if (!chores.to_forget.empty() || !chores.to_rekey.empty()) log_.catch_up(source_.present());
    for (const auto& [id, terms] : chores.to_rekey) journal_.state.terms[id] = terms;
    for (const TableId id : chores.to_forget) {
      log::info("no longer capturing {}", journal_.state.tables.at(id).text());
      journal_.state.tables.erase(id);
      journal_.state.terms.erase(id);
    }
    journal_.make_durable();
    if (!chores.to_take_up.empty()) take_up(publish_newcomers());
    journal_.state.selection = selection_text(*group_.feed);
    journal_.make_durable();
  }

  // Their terms are durable first, since a start may find a snapshot in the trail alone.
  std::map<TableId, SourceTable> publish_newcomers() {
    std::map<TableId, SourceTable> tables = survey().to_take_up;
    std::erase_if(tables, [&](const auto& entry) {
      return entry.second.is_published || journal_.state.tables.contains(entry.first);
    });
    for (const auto& [id, table] : tables) source_.publish(table);
    for (const auto& [id, table] : source_.tables().selected) {
      if (tables.contains(id)) journal_.state.terms[id] = table.terms;
    }
    journal_.make_durable();
    return tables;
  }

  // A published table that has lost its key makes the source's updates fail, so that cannot wait.
  void withdraw_unfit() {
    for (const SourceTable& table : survey().to_withdraw) {
      if (!table.obstacle.empty()) source_.withdraw(table);
    }
  }

  void take_up(const std::map<TableId, SourceTable>& tables) {
    if (tables.empty()) return;
    // A table that came by itself had rows before it could be published, and no one else will load them.
    const bool copies = group_.feed->snapshot || journal_.state.selection == selection_text(*group_.feed);
    feed_.update([](trail::Feed::Facts& facts) { facts.at_end = false; });
    show_activity("waiting for the source's open transactions to end");
    auto surveyed_at = std::chrono::steady_clock::now();
    ConsistentView view(group_, ConsistentView::Use::Here, feed_, [&] {
      if (std::chrono::steady_clock::now() < surveyed_at + kWaitingSurveyInterval) return;
      withdraw_unfit();
      surveyed_at = std::chrono::steady_clock::now();
    });
    const Instant taken_at(std::chrono::microseconds(
        std::stoll(source_.sql.value("SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::int8"))));
    log_.catch_up(view.lsn);
    for (const auto& [id, table] : tables) {
      if (copies) copy_table(group_, view, taken_at, id, table, journal_, feed_);
      journal_.take_up(id, table.name);
      journal_.make_durable();
    }
    show_activity("");
  }

  void show_activity(const char* text) {
    feed_.update([&](trail::Feed::Facts& facts) { facts.activity = text; });
  }

  const params::GroupSpec& group_;
  trail::Feed& feed_;
  Descriptor lock_;
  Source source_;
  Journal journal_;
  LogReader log_;
  std::vector<std::string> obstacles_;
};

}  // namespace

void extract(const params::GroupSpec& group, bool once, trail::Feed& feed) { Extract(group, feed).run(once); }

std::vector<std::string> check_source(const params::GroupSpec& group) {
  const trail::Feed feed;
  Source source(group, feed);
  check_before_start(group, source);
  source.require_whole_publication();
  const Source::Tables tables = source.tables();
  refuse_obstacles(obstacles_in(tables, *group.feed));
  std::vector<std::string> names;
  names.reserve(tables.selected.size());
  for (const auto& [id, table] : tables.selected) names.push_back(table.name.text());
  return names;
}

std::optional<uint64_t> retained_wal_bytes(const params::GroupSpec& group) {
  const trail::Feed feed;
  const std::optional<Source::Slot> slot = Source(group, feed).slot();
  return slot ? std::optional(slot->retained_bytes) : std::nullopt;
}

void remove_from_source(const params::GroupSpec& group) {
  const Descriptor lock = lock_group(group);
  const trail::Feed feed;
  Source(group, feed).remove();
  // The names are kept, so that a later snapshot begins by emptying its table.
  if (const std::optional<State> state = read_state(group))
    write_state(group, {.seen = state->seen, .has_unknown_past = state->has_unknown_past});
}

void export_snapshot(const params::GroupSpec& group,
                     const std::function<void(const std::string& snapshot, const std::string& csn)>& use) {
  const std::optional<State> state = read_state(group);
  if (group.feed->snapshot || !state || state->selection != selection_text(*group.feed)) {
    fail(ExitCode::Config,
         "an export must begin after capture has: set `snapshot: false`, and first run "
         "`trailkeep extract {} --once`",
         group.arguments);
  }
  const trail::Feed feed;
  const ConsistentView view(group, ConsistentView::Use::Exported, feed);
  use(view.exported_name, lsn_text(view.lsn));
}

}  // namespace trailkeep::capture
