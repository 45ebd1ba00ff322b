#include "trailkeep/history/layout.h"

#include <algorithm>
#include <map>

#include "trailkeep/base/text.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/target/history_dialect.h"
#include "trailkeep/target/own_table.h"
#include "whole_values.h"

namespace trailkeep::history {
namespace {

using Family = ColumnType::Family;

// Limits that cost nothing to drop are dropped, so that most changes at the source need none here.
ColumnType roomy(ColumnType type) {
  switch (type.family) {
    case Family::Text:
    case Family::Bytes: return {.family = type.family};
    case Family::Integer:
      if (type.is_unsigned && type.bits == 64)
        return {.family = Family::Decimal, .precision = 20, .scale = 0};
      return {.family = Family::Integer, .bits = 64};
    case Family::Time:
    case Family::Timestamp:
    case Family::TimestampTz: type.fraction_digits = std::max<uint8_t>(type.fraction_digits, 6); return type;
    default: return type;
  }
}

bool is_exact_number(const ColumnType& type) {
  return type.family == Family::Integer || type.family == Family::Decimal;
}

// The type that holds both, if there is one that keeps each value's meaning.
std::optional<ColumnType> common_type(const ColumnType& existing, const ColumnType& wanted) {
  if (existing == wanted) return existing;
  if (is_exact_number(existing) && is_exact_number(wanted)) return ColumnType{.family = Family::Decimal};
  if (existing.family == Family::Float && wanted.family == Family::Float) {
    return existing.bits >= wanted.bits ? existing : wanted;
  }
  if (existing.family == Family::Date && wanted.family == Family::Timestamp) return wanted;
  if (existing.family == Family::Timestamp && wanted.family == Family::Date) return existing;
  return std::nullopt;
}

}  // namespace

TargetColumn own_column(Own own) {
  const std::string name(name_of(own));
  TargetColumn column = own == Own::Seq          ? target::integer_column(name)
                        : own == Own::CommitTime ? target::instant_column(name)
                                                 : target::text_column(name);
  column.not_null = own == Own::Seq || own == Own::Op || own == Own::Image || own == Own::CommitTime ||
                    own == Own::ShardKey;
  return column;
}

trail::TableDef recorded_part(const trail::TableDef& source, const params::MapSpec& map) {
  trail::TableDef recorded = source;
  // These say nothing of the rows, and would make a new definition of each restore or reload.
  recorded.uncaptured_columns.clear();
  recorded.column_numbers.clear();
  recorded.column_details.clear();
  recorded.captured_since.clear();
  recorded.source_slot.clear();
  recorded.source_id.clear();
  std::erase_if(recorded.columns,
                [&](const trail::ColumnDef& column) { return mapping::is_excluded(map, source, column); });
  const auto count_keys = [](const trail::TableDef& table) {
    return std::ranges::count_if(table.columns, &trail::ColumnDef::key);
  };
  if (count_keys(recorded) == count_keys(source)) return recorded;
  // If only key columns are left, each change carries them all, and equal rows can stand in for each other.
  if (!recorded.columns.empty() && std::ranges::all_of(recorded.columns, &trail::ColumnDef::key))
    return recorded;
  const auto excluded_key = std::ranges::find_if(source.columns, [&](const trail::ColumnDef& column) {
    return column.key && mapping::is_excluded(map, source, column);
  });
  params::refuse(
      map.location,
      "{} is part of the key of {}, so history cannot tell its rows apart without it; take it out of "
      "exclude_columns, or keep the changes in a table of your own with insertallrecords",
      excluded_key->name, source.name);
}

bool may_fall_short(const ColumnType& source, const ColumnType& stored) {
  return source.fraction_digits > stored.fraction_digits || (source.keeps_offset && !stored.keeps_offset) ||
         (source.holds_far_times && !stored.holds_far_times) ||
         (source.family == Family::Float && !(stored.holds_non_finite && stored.holds_negative_zero));
}

TableSchema wanted_table(const target::Target& target, const TableName& name,
                         const trail::TableDef& recorded) {
  for (const std::string& part : {name.schema, name.name}) {
    if (!part.empty() && !target.name_fits(part))
      fail(errors::kTableRefused, "the name {} does not fit this database", part);
  }
  TableSchema table{.name = name};
  std::map<std::string, std::string_view> taken;
  for (const std::string_view own : kOwnColumns) taken.emplace(own, "a column of trailkeep's own");

  bool needs_exact = false;
  for (const trail::ColumnDef& column : recorded.columns) {
    const std::string lower = to_lower(column.name);
    const ColumnType type = trail::type_of(column);
    const auto refuse = [&](ErrorCode code, std::string_view why) {
      fail(code, "column {} of {} {}; to continue without it, list it under exclude_columns", column.name,
           recorded.name, why);
    };
    if (const auto [other, is_new] = taken.emplace(lower, column.name); !is_new) {
      refuse(errors::kHistoryLayout, fmt::format("would have the same name as {}", other->second));
    }
    if (!target.name_fits(lower))
      refuse(errors::kHistoryLayout, "has a name that does not fit this database");
    if (type.family == Family::Other)
      refuse(errors::kNotSupported, fmt::format("has type {}, which is not supported", column.data_type));
    table.columns.push_back(
        {.name = lower, .type = target.storage_for(roomy(type)), .declared_type = to_string(type)});
    needs_exact |= may_fall_short(type, table.columns.back().type) || may_be_off_calendar(type);
  }

  if (history_dialect(target).has_seq_as_primary_key())
    table.primary_key = {static_cast<uint16_t>(table.columns.size())};
  for (size_t i = 0; i < kOwnColumns.size(); ++i) {
    if (static_cast<Own>(i) == Own::ShardKey || (static_cast<Own>(i) == Own::Exact && !needs_exact)) continue;
    TargetColumn& column = table.columns.emplace_back(own_column(static_cast<Own>(i)));
    column.type = target.storage_for(column.type);
  }
  return table;
}

Evolution evolution_of(const target::Target& target, const TableSchema& existing, const TableSchema& wanted) {
  const ColumnType any_number = target.storage_for({.family = Family::Decimal});
  Evolution evolution;
  for (const TargetColumn& column : wanted.columns) {
    const auto found = std::ranges::find(existing.columns, column.name, &TargetColumn::name);
    if (found == existing.columns.end()) {
      evolution.added.push_back(column);
      continue;
    }
    // Text may be standing in for a number of free precision.
    const auto meaning = [&](const ColumnType& type, const ColumnType& other) {
      return type == any_number && is_exact_number(other) ? ColumnType{.family = Family::Decimal} : type;
    };
    const auto common = common_type(meaning(found->type, column.type), meaning(column.type, found->type));
    if (!common) {
      fail(
          errors::kHistoryTypeConflict,
          "column {} of {} is {}, and the source now sends {}: no type holds both without loss; give the map "
          "another history table from here on, or list the column under exclude_columns",
          column.name, existing.name.text(), found->declared_type, to_string(column.type));
    }
    if (*common == found->type) continue;
    if (const ColumnType stored = target.storage_for(*common); stored != found->type) {
      evolution.widened.push_back({column.name, stored});
    }
  }
  return evolution;
}

}  // namespace trailkeep::history
