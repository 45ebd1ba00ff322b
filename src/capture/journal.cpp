#include "journal.h"

#include "trailkeep/trail/listing.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::capture {
namespace {

// With the table's oid, it is a snapshot's transaction id.
constexpr std::string_view kSnapshotId = "snapshot-";

}  // namespace

CapturedTable::CapturedTable(const TableName& name, const params::TableSelection& its_selection,
                             const params::GroupSpec& group, const Connection& source)
    : selection(its_selection), tokens(selection, group, source), definition{trail_name_of(name)} {}

std::string trail_name_of(const TableName& name) {
  const auto spelled = [](const std::string& part) {
    return part.find_first_of(".\"") == std::string::npos ? part : quoted_identifier(part);
  };
  return spelled(name.schema) + "." + spelled(name.name);
}

Journal::Journal(const params::GroupSpec& group, State known, trail::Feed& feed)
    : state(std::move(known)), group_(group), feed_(feed), saved_(state) {
  has_files_ = !trail::list_trail(real_files(), group.trail).empty();
  has_loose_end_ = has_files_;
  if (state.position) {
    recover();
  } else {
    writer();
  }
  make_durable();
}

void Journal::recover() {
  const std::vector<trail::ListedFile> files =
      trail::list_trail(real_files(), group_.trail, state.position->seqno);
  trail::Reader reader(real_files(),
                       {.trail = group_.trail, .on_scan = [this](uint64_t) { feed_.check_stop(); }});
  reader.seek(trail::Cursor{*state.position});
  while (const trail::Transaction* transaction = reader.next_transaction()) {
    if (!transaction->csn || transaction->csn->form() != Csn::Form::PostgreSql)
      fail(ExitCode::Data, "another program has written to the trail {}", group_.trail);
    state.position = transaction->end.position;
    note_read_up_to(parse_lsn(transaction->csn->text()));
    if (!transaction->is_snapshot) continue;
    const std::vector<std::string> name = trail::name_parts(*transaction->tables.at(0));
    take_up(static_cast<TableId>(std::stoul(transaction->id.substr(kSnapshotId.size()))),
            {name.at(0), name.at(1)});
  }
  has_loose_end_ = reader.bytes_behind() > 0;
  // A process that was killed may have left its last writes in the cache alone.
  for (const trail::ListedFile& file : files) {
    if (!file.path.ends_with(".gz")) real_files().open_append(file.path)->sync();
  }
}

trail::Writer& Journal::writer() {
  if (writer_) return *writer_;
  writer_.emplace(
      real_files(),
      trail::WriterOptions{.trail = group_.trail, .file_bytes = group_.feed->file_bytes, .extended = true});
  if (has_files_) writer_->add_restart_record(has_loose_end_);
  return *writer_;
}

void Journal::begin(Lsn csn, std::string transaction_id, Instant time) {
  occasion_ = {lsn_text(csn), std::move(transaction_id), time};
  is_open_ = true;
  is_snapshot_ = false;
  changes_ = 0;
}

void Journal::begin_snapshot(Lsn csn, TableId table, Instant time) {
  begin(csn, fmt::format("{}{}", kSnapshotId, table), time);
  is_snapshot_ = true;
}

void Journal::add(const CapturedTable& table, trail::NewChange::Layout layout, std::span<const Value> before,
                  std::span<const Value> after) {
  if (changes_++ == 0) {
    const auto begin = is_snapshot_ ? &trail::Writer::begin_snapshot : &trail::Writer::begin;
    (writer().*begin)(occasion_.csn, occasion_.transaction_id, occasion_.commit_time);
  }
  trail::NewChange change{layout, &table.definition, before, after};
  table.tokens.add_to(change, occasion_);
  try {
    writer_->add(change);
  } catch (const RowError& error) {
    throw error.within("cannot write a row of " + table.definition.name);
  }
}

void Journal::commit() {
  is_open_ = false;
  if (changes_ == 0) return;
  writer_->commit();
  feed_.update([&](trail::Feed::Facts& facts) {
    ++facts.transactions;
    facts.changes += changes_;
    facts.commit_time = occasion_.commit_time;
  });
}

void Journal::take_up(TableId id, const TableName& name) {
  state.tables[id] = name;
  state.seen.insert(trail_name_of(name));
}

void Journal::flush() {
  if (writer_) writer_->flush();
}

void Journal::make_durable() {
  if (writer_ && state.position != writer_->position()) {
    writer_->sync();
    state.position = writer_->position();
  }
  if (state != saved_) write_state(group_, state);
  saved_ = state;
  feed_.update([&](trail::Feed::Facts& facts) {
    facts.position = state.position;
    facts.csn = lsn_text(state.lsn);
    facts.confirmed_at = real_clock().now();
  });
}

}  // namespace trailkeep::capture
