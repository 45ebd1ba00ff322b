#include "trailkeep/apply/corrections.h"

#include <fmt/format.h>
#include <algorithm>
#include "routing/route.h"
#include "routing/source_columns.h"
#include "state/known_maps.h"
#include "state/migration.h"
#include "state/setup.h"
#include "trailkeep/apply/audit.h"
#include "trailkeep/apply/exceptions.h"
#include "trailkeep/base/text.h"
#include "trailkeep/history/store.h"
#include "trailkeep/mapping/matching.h"

namespace trailkeep::apply {
namespace {

// A new group that is to fill an emptied table must get the changes that its old export held.
void refuse_csn_of_emptied_table(const params::ReplicatSpec& group, target::Target& target, KnownMaps& maps,
                                 const BindingKey& key) {
  const Instantiation* entry = maps.instantiations().entry_for(trail::name_parts({key.source}), key.target);
  if (entry == nullptr || map_for(key, group, target) == nullptr) return;
  const TableSchema* table = target.describe(key.target);
  if (table != nullptr && target::holds_rows(target, *table)) return;
  fail(errors::kInstantiationConflict,
       "{} is empty, and group {} would fill it without the changes up to its instantiation CSN {}\n"
       "  first:  trailkeep instantiation clear {} {}",
       key.target.text(), group.name, entry->csn.text(), group.arguments, shell_word(entry->source.text()));
}

// False if its map is as it was.
bool accept_edit(BindingRecord& record, const params::MapSpec* map) {
  if (map == nullptr || (!has_edited_filter(record, *map) && !record.left_at)) return false;
  record.filter = mapping::filter_terms_of(*map);
  record.left_at.reset();
  return true;
}

void accept_source_table(BindingRecord& record) {
  record.state = SourceState::Accepted;
  record.must_exclude.clear();
  record.refill.clear();
  // With those gone from the old definition, none can seem to be renamed in the next.
  if (record.definition) remove_columns(*record.definition, record.excluded);
}

void add_to_setup(const params::ReplicatSpec& group, const Services& services, target::Target& target,
                  GroupSetup more, std::string_view detail) {
  SetupTable table(target, group.name);
  table.create_if_missing();
  more.merge(table.read());
  AuditTable audit(target, group.name, services.clock);
  target.begin();
  table.write(more);
  audit.record("accept", detail);
  target.commit();
}

}  // namespace

void forget_group(const params::ReplicatSpec& group, const Services& services, target::Target& target,
                  const std::string& other, const std::optional<TableName>& table) {
  const TableSchema* described = table ? target.describe(target.qualify(*table)) : nullptr;
  if (table && described == nullptr) fail(errors::kNotFound, "the target has no table {}", table->text());
  Bindings bindings(target, other);
  bindings.create_if_missing();
  KnownMaps maps(target, group, services);
  AuditTable audit(target, group.name, services.clock);
  const std::vector<BindingRecord> found = bindings.read();
  CheckpointTable checkpoints(target, other);
  const bool keeps_history = history::Store(target, other).has_rows();
  if (found.empty() && !maps.knows(other) && !checkpoints.read())
    fail(errors::kNotFound, "the target remembers nothing of group {}", other);
  if (!table && !maps.place_of(group.name)) {
    for (const BindingRecord& record : found) refuse_csn_of_emptied_table(group, target, maps, record.key);
  }
  target.begin();
  for (BindingRecord record : found) {
    if (table && record.key.target != described->name) continue;
    if (other != group.name ||
        maps.covering(trail::name_parts({record.key.source}), record.key.target) == nullptr) {
      bindings.erase(record.key);
    } else if (is_present(record.state)) {
      // Its columns must stay known, in case the source has more changes.
      record.state = SourceState::Gone;
      bindings.write(record);
    }
  }
  if (table) {
    bindings.write({.key = {"", described->name}, .state = SourceState::Forgotten});
  } else {
    maps.erase(other);
    SetupTable(target, other).erase();
    // History is read up to its group's checkpoint.
    if (!keeps_history) checkpoints.erase(other);
  }
  audit.record("forget", fmt::format("group {}{}", other, table ? " in " + described->name.text() : ""));
  target.commit();
}

void take_over(const params::ReplicatSpec& group, const Services& services, target::Target& target,
               const std::string& other) {
  KnownMaps maps(target, group, services);
  if (!maps.knows(other)) fail(errors::kNotFound, "the target has no maps of group {}", other);
  if (!maps.reads_our_trail(other)) fail(errors::kTakeoverRefused, "group {} reads another trail", other);
  CheckpointTable checkpoints(target, group.name);
  const Checkpoint theirs = checkpoints.read(other).value_or(Checkpoint());
  Checkpoint ours = checkpoints.read().value_or(Checkpoint());
  const auto place_of = [](const Checkpoint& checkpoint) {
    return checkpoint.cursor.value_or(trail::Cursor()).position;
  };
  const bool has_worked =
      ours.totals[mapping::Count::Transactions] > 0 || (ours.cursor && !maps.is_new_group());
  if (has_worked && place_of(ours) != place_of(theirs)) {
    fail(errors::kTakeoverRefused,
         "groups {0} and {1} stand at different places; run both to one place first, each with the maps that "
         "it has had\n"
         "  if {0} has been writing those tables in its place all along:  trailkeep forget {2} {1}",
         group.name, other, group.arguments);
  }
  ExceptionTable(target, other).visit(0, std::nullopt, [&](const Exception& exception) {
    if (!exception.closed_at)
      fail(errors::kTakeoverRefused, "group {} has open exceptions; retry or dismiss them first", other);
    return true;
  });
  if (!has_worked) {
    Checkpoint copy = theirs;
    std::tie(copy.revision, copy.totals, copy.next_history_seq, copy.next_exception_id) =
        std::tie(ours.revision, ours.totals, ours.next_history_seq, ours.next_exception_id);
    ours = copy;
  }
  ++ours.revision;
  ours.trail = trail_path_of(group);
  ours.written_at = services.clock.now();

  SetupTable setup_table(target, group.name);
  GroupSetup setup = setup_table.read();
  setup.merge(SetupTable(target, other).read());
  const bool has_setup = setup != GroupSetup();
  if (has_setup) setup_table.create_if_missing();

  Bindings from(target, other);
  Bindings to(target, group.name);
  to.create_if_missing();
  from.create_if_missing();
  maps.create_if_missing();
  checkpoints.create_if_missing();
  AuditTable audit(target, group.name, services.clock);
  migrate(target, other);
  target.begin();
  if (!maps.take_from(other)) fail(errors::kNotFound, "group {} has no map of this group's", other);
  for (const BindingRecord& record : from.read()) {
    const auto takes_it = [&](const mapping::Match& match) {
      return equal_ignoring_case(target.qualify(match.target).text(), record.key.target.text());
    };
    if (std::ranges::none_of(mapping::matching_maps(group, trail::name_parts({record.key.source})), takes_it))
      continue;
    to.write(record);
    for (const Bindings::Writer& writer : from.writers_of(record.key.target)) {
      if (writer.group == other && writer.key == record.key) to.note_load(record.key, writer.load);
    }
    from.erase(record.key);
  }
  if (has_setup) setup_table.write(setup);
  checkpoints.write(ours);
  audit.record("takeover", "from group " + other);
  target.commit();
}

void accept_source_change(const params::ReplicatSpec& group, const Services& services, target::Target& target,
                          const params::NamePattern& sources) {
  Bindings bindings(target, group.name);
  std::vector<BindingRecord> found = bindings.read();
  std::erase_if(found, [&](const BindingRecord& record) {
    return record.state == SourceState::Forgotten || !sources.matches(trail::name_parts({record.key.source}));
  });
  if (found.empty()) fail(errors::kNotFound, "group {} has had no change of {}", group.name, sources.text());
  // Whoever accepts an edit to the file has not been asked about the source's columns.
  std::vector<BindingRecord> edited;
  for (BindingRecord& record : found) {
    if (accept_edit(record, map_for(record.key, group, target))) edited.push_back(record);
  }
  AuditTable audit(target, group.name, services.clock);
  target.begin();
  for (BindingRecord& record : edited.empty() ? found : edited) {
    if (record.state == SourceState::GoneWhileExcluded) {
      bindings.erase(record.key);
      continue;
    }
    if (edited.empty()) accept_source_table(record);
    bindings.write(record);
  }
  audit.record("accept", (edited.empty() ? "" : "the edited maps of ") + sources.text());
  target.commit();
}

void accept_mapexcludes(const params::ReplicatSpec& group, const Services& services, target::Target& target) {
  NameList entries;
  for (const params::NamePattern& entry : group.excluded_sources) entries.insert(entry.text());
  add_to_setup(group, services, target, {.accepted_mapexcludes = entries},
               fmt::format("mapexclude {}", fmt::join(entries, ", ")));
}

void accept_ddl(const params::ReplicatSpec& group, const Services& services, target::Target& target,
                Position record) {
  add_to_setup(
      group, services, target, {.accepted_ddl = {ddl_token(record)}},
      fmt::format("the DDL in file {} at RBA {} changed none of its tables", record.seqno, record.rba));
}

}  // namespace trailkeep::apply
