#include "recorder.h"

#include "trailkeep/trail/defgen.h"

namespace trailkeep::history {
namespace {

using ChangeKind = trail::Change::Kind;
using mapping::Count;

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
      definition_(trail::format_definitions(std::array{store.recorded(table.name, source, map)})),
      maker_(*environment.group, store.recorded(table.name, source, map), table),
      scope_(mapping::make_scope(environment, map, source)),
      columns_(recorded_columns()),
      selection_(scope_),
      images_(scope_) {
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

Count Recorder::run(const Input& input, mapping::Output& output, mapping::Counts& counts) {
  const trail::Change& change = input.change;
  if (change.kind == ChangeKind::LobPiece) {
    images_.pass_over_lob_piece();
    return Count::LobPiecesLeftOut;
  }
  const trail::Transaction& transaction = input.transaction;
  images_.decode(change, transaction, counts);
  using Side = mapping::Images::Side;
  // The table that a row left would show it for ever.
  if (selection_.share().count > 1 && change.kind == ChangeKind::Update && change.after)
    selection_.require_one_range(change.kind, images_.context(Side::Old), images_.context(Side::After));
  // One verdict for both images, so that an update is never half recorded.
  const auto side = change.after ? Side::After : Side::Before;
  if (!selection_.empty() && !selection_.passes(change.kind, images_.context(side))) return Count::Filtered;

  std::array<Record, 2> records;
  std::array<RowWrite, 2> rows;
  size_t count = 0;
  const auto add = [&](bool is_before) {
    const std::span<const Value> image = is_before ? images_.before() : images_.after();
    std::vector<Value>& values = values_[count];
    for (size_t i = 0; i < columns_.size(); ++i) values[i] = image[columns_[i]];
    records[count] = {store_.next_seq_ + count,
                      change.record.is_snapshot && change.after ? Op::Snapshot : op_of(change.kind),
                      is_before,
                      transaction.csn ? Value::text(transaction.csn->text()) : Value::null(),
                      target::text_or_null(transaction.id),
                      transaction.commit_time,
                      values};
    rows[count] = maker_.make(records[count], values, output.arena(), counts);
    ++count;
  };
  if (change.before || change.old_key) add(true);
  if (change.after || count == 0) add(false);

  const bool is_redefined = table_.confirmed_by != this && table_.definition != definition_;
  if (is_redefined) output.write({store_.definition_row(table_, definition_, output.arena())});
  for (size_t i = 0; i < count; ++i) output.write({rows[i]});

  // Any write above may fail and be undone. What follows cannot be, short of a rollback.
  if (is_redefined) store_.redefine(table_, definition_);
  table_.confirmed_by = this;
  for (size_t i = 0; i < count; ++i) store_.add(table_, records[i]);
  return mapping::applied(change.kind);
}

}  // namespace trailkeep::history
