#include "recorder.h"

#include <algorithm>
#include <cmath>

#include "trailkeep/base/text.h"
#include "trailkeep/trail/defgen.h"

namespace trailkeep::history {
namespace {

using ChangeKind = trail::Change::Kind;
using mapping::Count;

size_t index_of(const TableSchema& table, std::string_view name) {
  return static_cast<size_t>(std::ranges::find(table.columns, name, &TargetColumn::name) -
                             table.columns.begin());
}

std::string_view op_of(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::Insert: return "insert";
    case ChangeKind::Update: return "update";
    case ChangeKind::Delete: return "delete";
    default: return "truncate";
  }
}

// The part of a time that the column holds: whole microseconds, and the instant without its offset.
DateTime storable_part(DateTime time, const ColumnType& type) {
  if (time.fraction_digits > type.fraction_digits) {
    time.nanos -= time.nanos % nanos_per_digit(type.fraction_digits);
    time.fraction_digits = type.fraction_digits;
  }
  if (!type.keeps_offset) {
    if (time.parts != DateTime::Parts::TimeOnly) time.seconds = time.utc_seconds();
    time.offset_minutes = 0;
  }
  return time;
}

}  // namespace

Recorder::Recorder(Store& store, const mapping::Environment& environment, const params::MapSpec& map,
                   const trail::TableDef& source, const TableSchema& table)
    : store_(store),
      table_(table),
      version_(store.latest_[table.name.text()]),
      definition_(trail::format_definitions(std::array{recorded_part(source, map)})),
      scope_(mapping::make_scope(environment, map, source)),
      columns_(pair_columns()),
      selection_(scope_),
      images_(scope_),
      fitter_(*environment.group) {
  for (size_t i = 0; i < own_.size(); ++i) own_[i] = index_of(table, kOwnColumns[i]);
}

std::vector<Recorder::Column> Recorder::pair_columns() {
  std::vector<Column> columns;
  for (size_t i = 0; i < scope_.source->columns.size(); ++i) {
    const trail::ColumnDef& source = scope_.source->columns[i];
    if (mapping::is_excluded(*scope_.map, source)) continue;
    scope_.reads_column[i] = true;
    const std::string name = to_lower(source.name);
    Column& column = columns.emplace_back(Column{.source = i, .target = index_of(table_, name)});
    column.may_fall_short = may_fall_short(trail::type_of(source), table_.columns.at(column.target).type);
    append_json_string(column.json_name, name);
  }
  return columns;
}

Count Recorder::run(const Input& input, mapping::Output& output, mapping::Counts& counts) {
  const trail::Change& change = input.change;
  if (change.kind == ChangeKind::LobPiece) {
    images_.pass_over_lob_piece();
    return Count::LobPiecesLeftOut;
  }
  images_.decode(change, input.transaction, counts);
  // One verdict for both images, so that an update is never half recorded.
  const auto side = change.after ? mapping::Images::Side::After : mapping::Images::Side::Before;
  if (!selection_.empty() && !selection_.passes(change.kind, images_.context(side))) return Count::Filtered;

  // Nothing is numbered until both rows are known to fit.
  const std::array rows = {
      change.before || change.old_key ? make_row(input, true, output.arena(), counts) : nullptr,
      change.after || change.kind == ChangeKind::Truncate ? make_row(input, false, output.arena(), counts)
                                                          : nullptr};
  if (version_.confirmed_by != this) record_definition(output);
  for (Value* row : rows) {
    if (row == nullptr) continue;
    row[own_[static_cast<size_t>(Own::Seq)]] = target::count_value(store_.next_seq_++);
    output.write({{.table = &table_, .values = row}});
  }
  return mapping::applied(change.kind);
}

Value* Recorder::make_row(const Input& input, bool before, Arena& arena, mapping::Counts& counts) {
  const std::span<const Value> image = before ? images_.before() : images_.after();
  const std::span<Value> row = arena.make_array<Value>(table_.columns.size());
  absent_.clear();
  exact_.clear();
  for (const Column& column : columns_) {
    Value value = image[column.source];
    if (value.is_absent()) {
      absent_.append(1, absent_.empty() ? '[' : ',').append(column.json_name);
      value = Value::null();
    } else if (column.may_fall_short && value.is_present()) {
      value = keep_remainder(column, value);
    }
    row[column.target] = fitter_.fit(value, table_.columns[column.target], arena, counts);
  }

  const trail::Transaction& transaction = input.transaction;
  const auto own = [&](Own which) -> Value& { return row[own_[static_cast<size_t>(which)]]; };
  own(Own::Op) = Value::text(op_of(input.change.kind));
  own(Own::Image) = Value::text(before ? "before" : "after");
  own(Own::Csn) = transaction.csn ? Value::text(arena.copy(transaction.csn->text())) : Value::null();
  own(Own::TransactionId) = target::text_or_null(transaction.id).kept_in(arena);
  own(Own::CommitTime) = target::instant_value(transaction.commit_time);
  own(Own::Absent) = absent_.empty() ? Value::null() : Value::text(arena.copy(absent_ += ']'));
  if (!exact_.empty()) own(Own::Exact) = Value::text(arena.copy(exact_ += '}'));
  return row.data();
}

// Returns what the column can hold, and notes the whole value for _exact if that is less.
Value Recorder::keep_remainder(const Column& column, const Value& value) {
  const ColumnType& type = table_.columns[column.target].type;
  Value storable = value;
  if (value.kind() == Value::Kind::Float) {
    const double number = value.as_real();
    if (std::isfinite(number) && (number != 0 || !std::signbit(number))) return value;
    storable = number == 0 ? Value::real(0, value.is_single()) : Value::null();
  } else if (value.kind() == Value::Kind::DateTime) {
    const DateTime time = value.as_date_time();
    const DateTime part = storable_part(time, type);
    storable = Value::date_time(part);
    if (part.nanos == time.nanos && part.offset_minutes == time.offset_minutes) return storable;
  } else {
    // In an hour that its region had twice, a time has no one instant.
    const auto time = parse_date_time_in_region(value.view());
    storable = time ? Value::date_time(storable_part(*time, type)) : Value::null();
  }
  exact_.append(1, exact_.empty() ? '{' : ',').append(column.json_name).append(1, ':');
  append_json(exact_, value);
  return storable;
}

void Recorder::record_definition(mapping::Output& output) {
  version_.confirmed_by = this;
  if (version_.definition == definition_) return;
  version_.definition = definition_;
  output.write({store_.definitions_.insertion(
      {Value::text(store_.group_), Value::text(table_.name.text()), target::count_value(++version_.number),
       target::count_value(store_.next_seq_), Value::text(definition_)},
      output.arena())});
}

}  // namespace trailkeep::history
