#include "trailkeep/mapping/plan.h"

#include <algorithm>

#include "column_map.h"
#include "lookups.h"
#include "outline.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/fit.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/matching.h"
#include "trailkeep/mapping/selection.h"
#include "trailkeep/value/number.h"

namespace trailkeep::mapping {
namespace {

using ChangeKind = trail::Change::Kind;
using WriteKind = RowWrite::Kind;
using Side = Images::Side;
using Befores = params::MapSpec::Befores;

constexpr std::string_view kLogWholeRows =
    "give the source's table REPLICA IDENTITY FULL, or the map other keycols";

// Maps changes to a table that the user owns, as GoldenGate's Replicat does.
class TablePlan final : public Plan {
 public:
  TablePlan(const Environment& environment, const params::MapSpec& map, const trail::TableDef& source,
            const TableSchema& target)
      : map_(map),
        target_(target),
        scope_(make_scope(environment, map, source)),
        columns_(resolve_columns(scope_, target)),
        selection_(scope_),
        lookups_(scope_),
        images_(scope_),
        fitter_(*environment.group, source.time_zone),
        splits_replica_(!scope_.range_columns.empty() && !only_inserts(map)),
        null_key_is_in_doubt_(has_real_key(source) && !trail::is_from_our_extract(source)) {}

  PlanOutline outline() const { return outline_of(scope_, columns_, target_); }

  Count run(const Input& input, Output& output, Counts& counts) override {
    const ChangeKind kind = input.change.kind;
    if (kind == ChangeKind::LobPiece) {
      images_.pass_over_lob_piece();
      return Count::LobPiecesLeftOut;
    }
    if (kind == ChangeKind::Truncate ? !map_.get_truncates : !includes(map_.get, kind)) return Count::Ignored;
    const bool with_before = kind == ChangeKind::Update && wants_before_row(input.change);
    const bool with_main = kind != ChangeKind::Update || (map_.get_update_afters && input.change.after);
    if (!with_before && !with_main) return Count::Ignored;

    input_ = &input;
    output_ = &output;
    counts_ = &counts;
    images_.decode(input.change, input.transaction, counts);
    if (kind == ChangeKind::Truncate) refuse_emptying_shared_table();
    if (splits_replica_) refuse_race_between_ranges();
    // One mark is enough for the groups that share a history table.
    if (kind == ChangeKind::Truncate && selection_.share().number > 1) return Count::Filtered;
    Count outcome = with_before ? map_image(Side::Before) : Count::Filtered;
    if (with_main) {
      const Count main = map_image(kind == ChangeKind::Delete ? Side::Before : Side::After);
      if (outcome == Count::Filtered) outcome = main;
    }
    return outcome;
  }

 private:
  WriteKind write_kind(ChangeKind kind) const {
    if (map_.insert_all_records) return WriteKind::Insert;
    switch (kind) {
      case ChangeKind::Insert: return map_.update_inserts ? WriteKind::Update : WriteKind::Insert;
      case ChangeKind::Update: return map_.insert_updates ? WriteKind::Insert : WriteKind::Update;
      case ChangeKind::Delete:
        return map_.insert_deletes   ? WriteKind::Insert
               : map_.update_deletes ? WriteKind::Update
                                     : WriteKind::Delete;
      default: return gathers_versions(map_) ? WriteKind::Insert : WriteKind::Truncate;
    }
  }

  bool wants_before_row(const trail::Change& change) const {
    if (!change.before || map_.get_update_befores == Befores::None) return false;
    if (map_.get_update_befores == Befores::Separate) return map_.insert_all_records && change.before_record;
    // Applied in place, a before image would only be overwritten by its after image.
    return write_kind(ChangeKind::Update) == WriteKind::Insert || !map_.get_update_afters;
  }

  RowContext context_for(Side side) {
    RowContext context = images_.context(side);
    context.last_error = input_->last_error;
    return context;
  }

  Count map_image(Side side) {
    const ChangeKind kind = input_->change.kind;
    RowContext context = context_for(side);
    if (!lookups_.empty()) {
      lookups_.start_row(context);
      lookups_.run(true, kind, context, *output_);
    }
    if (!selection_.empty() && !selection_.passes(kind, context)) return Count::Filtered;
    if (!lookups_.empty()) lookups_.run(false, kind, context, *output_);

    MappedRow row{{.table = &target_, .kind = write_kind(kind), .key = &columns_.key}};
    if (row.write.kind == WriteKind::Insert) {
      row.write.values = map_values(context, true).data();
    } else if (row.write.kind != WriteKind::Truncate) {
      map_key(side, context, row);
      if (row.write.kind == WriteKind::Update && !map_update(context, row)) return Count::NoOpUpdates;
    }
    output_->write(row);
    return applied(kind);
  }

  // A guess at an absent column must neither overwrite a row's value nor choose the row.
  [[gnu::always_inline]] Value map_value(size_t index, const RowContext& context, bool inserting,
                                         Arena& arena) {
    const ColumnSource& source = columns_.sources[index];
    Value value = source.column        ? context.row[*source.column]
                  : !source.expression ? Value()
                  : inserting          ? source.expression->evaluate(context)
                                       : source.expression->evaluate_if_known(context);
    if (source.trim && value.kind() == Value::Kind::Text)
      value = Value::text(trim_trailing_spaces(value.view()));
    if (map_.handle_collisions) [[unlikely]]
      return fit_for_collisions(value, index, arena);
    return fitter_.fit(value, target_.columns[index], arena, *counts_);
  }

  [[gnu::noinline]] Value fit_for_collisions(Value value, size_t index, Arena& arena) {
    const uint64_t rounded = (*counts_)[Count::RoundedValues];
    value = fitter_.fit(value, target_.columns[index], arena, *counts_);
    if ((*counts_)[Count::RoundedValues] != rounded && std::ranges::count(columns_.key.columns, index) > 0) {
      reject_value("key column {} would be rounded, and under handlecollisions two rows could become one",
                   target_.columns[index].name);
    }
    return value;
  }

  std::span<Value> map_values(const RowContext& context, bool inserting) {
    Arena& arena = output_->arena();
    const std::span<Value> values = arena.make_array<Value>(target_.columns.size());
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = map_value(i, context, inserting, arena);
      if (!values[i].is_present()) refuse_null(values[i], target_.columns[i], inserting);
    }
    return values;
  }

  // Checked here because merging may keep this version of the row from the database. Where the table
  // interacts nothing is merged, and a trigger may yet fill the column.
  void refuse_null(const Value& value, const TargetColumn& column, bool inserting) const {
    if (!column.not_null || column.generated || target_.interacts) return;
    if (value.is_absent() && (!inserting || column.has_default)) return;
    throw RowError(RowError::Cause::NotNull,
                   fmt::format("column {} is NOT NULL, but {}", column.name,
                               value.is_null() ? "the value is NULL" : "the change gives it no value"));
  }

  void map_key(Side side, const RowContext& context, MappedRow& row) {
    RowContext old = context;
    if (side == Side::After) {
      old = context_for(Side::Old);
      old.lookup_results = context.lookup_results;
    }
    const ColumnList& key = columns_.key.columns;
    const std::span<Value> values = output_->arena().make_array<Value>(key.size());
    for (size_t i = 0; i < key.size(); ++i) {
      const TargetColumn& column = target_.columns[key[i]];
      const auto source = columns_.sources[key[i]].column;
      const bool in_source_key = source && scope_.source->columns[*source].key;
      // Only of a column that someone calls a key does the new value stand for the old.
      const bool unknown = side == Side::After && columns_.key_is_whole_row && !in_source_key &&
                           images_.before()[*source].is_absent();
      values[i] = unknown ? Value() : map_value(key[i], old, false, output_->arena());
      if (values[i].is_present()) continue;
      if (values[i].is_absent() || column.not_null || std::ranges::count(target_.primary_key, key[i]) > 0) {
        reject_value("key column {} is {}, so the row cannot be found; {}", column.name,
                     values[i].is_absent() ? "not in the trail" : "NULL",
                     trail::is_from_our_extract(*scope_.source) ? kLogWholeRows : kLogTheKey);
      }
      row.key_in_doubt |= null_key_is_in_doubt_ && in_source_key;
    }
    row.write.key_values = values.data();
  }

  // False if the update is to be left out because it sets nothing.
  bool map_update(const RowContext& context, MappedRow& row) {
    using NoOpUpdates = params::GroupSpec::NoOpUpdates;
    const std::span<Value> values = map_values(context, false);
    row.write.values = values.data();
    const ColumnList& key = columns_.key.columns;
    row.new_key_is_guarded = columns_.key.unique;
    for (size_t i = 0; i < key.size(); ++i) {
      Value& value = values[key[i]];
      row.new_key_is_guarded &= !(value.is_absent() ? row.write.key_values[i] : value).is_null();
      if (value.is_absent() || same_value(value, row.write.key_values[i])) {
        if (!columns_.key_is_whole_row && same_spelling(value, row.write.key_values[i])) value = Value();
      } else {
        row.changes_key = true;
        row.may_have_to_wait = !columns_.key_is_whole_row || columns_.key.unique;
      }
    }
    if (!std::ranges::all_of(values, &Value::is_absent)) return true;
    if (scope_.environment->group->no_op_updates == NoOpUpdates::Allow) return false;
    // Setting the key to itself shows that the row is there.
    for (size_t i = 0; i < key.size(); ++i) values[key[i]] = row.write.key_values[i];
    return true;
  }

  void refuse_emptying_shared_table() const {
    if (write_kind(ChangeKind::Truncate) != WriteKind::Truncate) return;
    if (!may_share_target(*scope_.environment->group, map_, trail::name_parts(*scope_.source))) return;
    fail(ExitCode::Data,
         "the table also takes rows from other source tables, which a truncate would remove; delete this "
         "source's rows yourself, and have the map ignore truncates");
  }

  void refuse_race_between_ranges() {
    const ChangeKind kind = input_->change.kind;
    if (kind == ChangeKind::Truncate) {
      fail(ExitCode::Data,
           "a truncate belongs to every range, so the groups that share this replica by @RANGE would race; "
           "apply it with one group");
    }
    RowContext old = context_for(Side::Old);
    lookups_.start_row(old);
    RowContext current = input_->change.after ? context_for(Side::After) : old;
    current.lookup_results = old.lookup_results;
    selection_.require_one_range(kind, old, current);
  }

  const params::MapSpec& map_;
  const TableSchema& target_;
  // In this order: each of the next four adds to the scope, and the images read it.
  Scope scope_;
  ColumnMap columns_;
  Selection selection_;
  Lookups lookups_;
  Images images_;
  Fitter fitter_;
  bool splits_replica_;
  bool null_key_is_in_doubt_;

  // Of the current call.
  const Input* input_ = nullptr;
  Output* output_ = nullptr;
  Counts* counts_ = nullptr;
};

}  // namespace

Count applied(trail::Change::Kind kind) {
  switch (kind) {
    case ChangeKind::Insert: return Count::Inserts;
    case ChangeKind::Update: return Count::Updates;
    case ChangeKind::Delete: return Count::Deletes;
    default: return Count::Truncates;
  }
}

bool gathers_versions(const params::MapSpec& map) {
  return map.insert_all_records || map.insert_updates || map.insert_deletes;
}

bool only_inserts(const params::MapSpec& map) {
  if (map.insert_all_records || map.managed_history) return true;
  return !map.update_inserts && (map.insert_updates || !map.get.updates) &&
         (map.insert_deletes || !map.get.deletes);
}

BoundPlan bind_plan(const Environment& environment, const params::MapSpec& map, const trail::TableDef& source,
                    const TableSchema& target) {
  auto plan = std::make_unique<TablePlan>(environment, map, source, target);
  PlanOutline outline = plan->outline();
  return {std::move(plan), std::move(outline)};
}

}  // namespace trailkeep::mapping
