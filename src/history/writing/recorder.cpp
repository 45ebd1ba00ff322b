#include "recorder.h"

#include <algorithm>

#include "trailkeep/trail/defgen.h"

namespace trailkeep::history {
namespace {

using ChangeKind = trail::Change::Kind;
using mapping::Count;
using mapping::Passage;

Op op_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::Insert: return Op::Insert;
    case ChangeKind::Update: return Op::Update;
    case ChangeKind::Delete: return Op::Delete;
    case ChangeKind::Load: return Op::Load;
    default: return Op::Truncate;
  }
}

}  // namespace

Recorder::Recorder(Store& store, const mapping::Environment& environment, const params::MapSpec& map,
                   const trail::TableDef& source, const TableSchema& table)
    : store_(store),
      table_(store.table_named(table.name.text())),
      schema_(table),
      recorded_(store.recorded(table.name, source, map)),
      definition_(trail::format_definitions({&recorded_, 1})),
      maker_(*environment.group, recorded_, table),
      scope_(mapping::make_scope(environment, map, source)),
      columns_(recorded_columns()),
      selection_(scope_),
      images_(scope_),
      old_row_(scope_),
      row_filter_(scope_, selection_, *this) {
  for (std::vector<Value>& values : values_) values.resize(columns_.size());
  // An earlier recorder may have had this address.
  table_.confirmed_by = nullptr;
}

std::vector<size_t> Recorder::recorded_columns() {
  std::vector<size_t> columns;
  for (size_t i = 0; i < scope_.source->columns.size(); ++i) {
    if (mapping::is_excluded(*scope_.map, *scope_.source, scope_.source->columns[i])) continue;
    scope_.reads_column[i] = true;
    columns.push_back(i);
  }
  return columns;
}

bool Recorder::knows_key() {
  const std::span<const Value> old = old_row_.context(images_).row;
  const std::vector<size_t> key = key_columns_of(recorded_);
  return !key.empty() && std::ranges::all_of(key, [&](size_t i) { return old[columns_[i]].is_present(); });
}

bool Recorder::recall(std::span<Value> source_row) {
  output_->send_writes();
  if (!live_rows_ || live_rows_version_ != std::pair(table_.version, table_.definition)) {
    std::vector<HistoryTable> tables = store_.catalog_.read();
    const auto table = std::ranges::find(tables, schema_.name, &HistoryTable::name);
    if (table == tables.end() || table->definitions.empty()) return false;
    table->schema = &schema_;
    live_rows_.emplace(store_.target_, std::move(*table));
    live_rows_version_ = {table_.version, table_.definition};
  }
  std::vector<Value>& values = values_[0];
  for (size_t i = 0; i < columns_.size(); ++i) values[i] = source_row[columns_[i]];
  recalled_.clear();
  if (!live_rows_->recall(recorded_, values, store_.end_seq_, recalled_)) return false;
  for (size_t i = 0; i < columns_.size(); ++i) source_row[columns_[i]] = values[i];
  return true;
}

// One answer for both images, so that an update is never half recorded.
Passage Recorder::passage_of(const trail::Change& change) {
  using Side = mapping::Images::Side;
  if (selection_.empty() || !mapping::includes({}, change.kind)) return Passage::Inside;
  const mapping::RowContext newest = images_.context(change.after ? Side::After : Side::Before);
  const bool has_two_versions = change.kind == ChangeKind::Update && change.after;
  const mapping::RowContext old = has_two_versions ? old_row_.context(images_) : newest;
  if (selection_.share().count > 1 && has_two_versions) {
    selection_.require_range_columns(old);
    // The table that a row left would show it for ever.
    if (!selection_.row_inputs().has_range) selection_.require_one_range(old, newest);
  }
  const Passage passage =
      selection_.selects_rows() ? row_filter_.follow({change, old, newest}) : Passage::Inside;
  const bool passes = passage == Passage::Leaves ? selection_.passes(ChangeKind::Delete, old)
                      : passage == Passage::Enters
                          ? selection_.passes(ChangeKind::Insert, newest)
                          : passage == Passage::Inside && selection_.passes(change.kind, newest);
  return passes ? passage : Passage::Outside;
}

Count Recorder::run(const Input& input, mapping::Output& output, mapping::Counts& counts) {
  const trail::Change& change = input.change;
  if (change.kind == ChangeKind::LobPiece) {
    images_.skip_lob_piece();
    return Count::LobPiecesLeftOut;
  }
  const trail::Transaction& transaction = input.transaction;
  output_ = &output;
  if (!selection_.decode(images_, change, transaction, counts)) return Count::Filtered;
  const Passage passage = passage_of(change);
  if (passage == Passage::Outside) return Count::Filtered;
  const Op op = passage == Passage::Enters                  ? Op::Insert
                : passage == Passage::Leaves                ? Op::Delete
                : change.record.is_snapshot && change.after ? Op::Snapshot
                                                            : op_of(change.kind);

  std::array<Record, 2> records;
  std::array<RowWrite, 2> rows;
  size_t count = 0;
  enum class Side { Before, After };
  const auto add = [&](std::span<const Value> image, Side side) {
    std::vector<Value>& values = values_[count];
    for (size_t i = 0; i < columns_.size(); ++i) values[i] = image[columns_[i]];
    records[count] = {store_.next_seq_ + count,
                      op,
                      side == Side::Before,
                      transaction.csn ? Value::text(transaction.csn->text()) : Value::null(),
                      target::text_or_null(transaction.id),
                      transaction.commit_time,
                      values};
    rows[count] = maker_.make(records[count], values, output.arena(), counts);
    ++count;
  };
  if (passage == Passage::Leaves) {
    add(old_row_.context(images_).row, Side::Before);
  } else {
    if (passage == Passage::Inside && (change.before || change.old_key)) add(images_.before(), Side::Before);
    if (change.after || count == 0) add(images_.after(), Side::After);
  }

  const bool is_redefined = table_.confirmed_by != this && table_.definition != definition_;
  if (is_redefined) store_.write_definition(table_, definition_, output);
  for (size_t i = 0; i < count; ++i) output.write({rows[i]});

  // Any write above may fail and be undone. What follows cannot be, short of a rollback.
  if (is_redefined) store_.redefine(table_, definition_);
  table_.confirmed_by = this;
  for (size_t i = 0; i < count; ++i) store_.add(table_, records[i]);
  return mapping::applied(change.kind);
}

}  // namespace trailkeep::history
