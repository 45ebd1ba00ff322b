#include "trailkeep/target/own_table.h"

#include <algorithm>
#include <numeric>

#include "trailkeep/base/error.h"

namespace trailkeep::target {
namespace {

ColumnList first_columns(size_t count) {
  ColumnList columns(count);
  std::iota(columns.begin(), columns.end(), uint16_t{0});
  return columns;
}

}  // namespace

TargetColumn name_column(std::string name) {
  return {std::move(name), {.family = ColumnType::Family::Text, .max_length = 255}};
}

TargetColumn text_column(std::string name) { return {std::move(name), {.family = ColumnType::Family::Text}}; }

TargetColumn integer_column(std::string name) {
  return {std::move(name), {.family = ColumnType::Family::Integer, .bits = 64}};
}

TargetColumn instant_column(std::string name) {
  return {std::move(name), {.family = ColumnType::Family::TimestampTz, .fraction_digits = 6}};
}

TargetColumn bytes_column(std::string name) {
  return {std::move(name), {.family = ColumnType::Family::Bytes}};
}

const TableSchema& ensure_table(Target& target, const TableSchema& wanted) {
  // One race can be lost for the schema and one for the table.
  constexpr int kRaces = 2;
  for (int attempt = 0;; ++attempt) {
    if (const TableSchema* found = target.describe(wanted.name)) return *found;
    if (attempt > kRaces) fail(ExitCode::Config, "cannot find {} after creating it", wanted.name.text());
    try {
      target.run_ddl(target.create_table_sql(wanted));
    } catch (const Error& error) {
      if (error.code() == ExitCode::Temporary) throw;
      if (attempt < kRaces) continue;
      std::string remedy;
      for (const std::string& grant : target.missing_grants_to_create(wanted.name)) remedy += "; " + grant;
      fail(ExitCode::Config, "cannot create {}: {}{}", wanted.name.text(), error.what(), remedy);
    }
  }
}

OwnTable::OwnTable(Target& target, Layout layout)
    : target_(target),
      format_(layout.format),
      wanted_{target.own_table(layout.name), std::move(layout.columns), first_columns(layout.key_columns)} {
  wanted_.columns.push_back(integer_column("format"));
  for (const uint16_t column : wanted_.primary_key) wanted_.columns[column].not_null = true;
}

void OwnTable::create_if_missing() {
  if (schema_ == nullptr) adopt(&ensure_table(target_, wanted_));
}

bool OwnTable::exists() {
  if (schema_ == nullptr) adopt(target_.describe(wanted_.name));
  return schema_ != nullptr;
}

void OwnTable::adopt(const TableSchema* found) {
  if (found != nullptr &&
      !std::ranges::equal(found->columns, wanted_.columns, {}, &TargetColumn::name, &TargetColumn::name)) {
    fail(ExitCode::Config, "{} does not have the columns that this release of trailkeep gives it",
         found->name.text());
  }
  schema_ = found;
}

void OwnTable::check_format(std::span<const Value> row) const {
  if (same_value(row.back(), Value::integer(format_))) return;
  fail(ExitCode::Config, "{} has a row of format {}, and this release reads format {}; use a later trailkeep",
       wanted_.name.text(), to_text(row.back()), format_);
}

std::vector<OwnedRow> OwnTable::read(std::initializer_list<Value> leading) {
  std::vector<OwnedRow> rows;
  if (!exists()) return rows;
  target_.find_rows(*schema_, first_columns(leading.size()), {leading.begin(), leading.size()},
                    [&](auto /*names*/, std::span<const Value> row) {
                      rows.emplace_back(row);
                      return true;
                    });
  for (const OwnedRow& row : rows) check_format(row.values());
  return rows;
}

void OwnTable::visit(std::string_view condition, std::span<const Value> parameters,
                     const std::function<bool(std::span<const Value>)>& visit) {
  if (!exists()) return;
  target_.run(fmt::format("SELECT * FROM {} WHERE {}", quoted_name(), condition), parameters,
              [&](auto /*names*/, std::span<const Value> row) {
                check_format(row);
                return visit(row);
              });
}

RowWrite OwnTable::insertion(std::span<const Value> values, Arena& arena) const {
  const std::span<Value> row = arena.make_array<Value>(schema_->columns.size());
  std::ranges::transform(values, row.begin(), [&](const Value& value) { return value.kept_in(arena); });
  row.back() = Value::integer(format_);
  return {.table = schema_, .values = row.data()};
}

void OwnTable::insert(std::initializer_list<Value> values) {
  Arena arena;
  target_.write(insertion(values, arena));
}

}  // namespace trailkeep::target
