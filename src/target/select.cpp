#include "trailkeep/target/select.h"

#include <fmt/core.h>

#include <utility>

#include "select_sql.h"
#include "sql.h"
#include "state_dialect.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::target {
namespace {

OwnedRow aggregates_of(Target& target, const TableName& table, std::string_view aggregates,
                       const Condition& where) {
  SelectSql parts(target);
  const std::string sql =
      fmt::format("SELECT {} FROM {}{}", aggregates, target.quote(table), parts.where(where));
  return std::move(rows_of_query(target, sql, parts.parameters()).at(0));
}

std::optional<uint64_t> first_count_in(const OwnedRow& row) {
  return row[0].is_null() ? std::nullopt : std::optional(count_in(row[0]));
}

}  // namespace

void visit_selected(Target& target, const TableName& table, const Select& select, const RowVisitor& visit) {
  SelectSql parts(target);
  const std::string sql = parts.query(table, select);
  target.run(sql, parts.parameters(), visit);
}

std::vector<OwnedRow> select_rows(Target& target, const TableName& table, const Select& select) {
  SelectSql parts(target);
  const std::string sql = parts.query(table, select);
  return rows_of_query(target, sql, parts.parameters());
}

bool has_row(Target& target, const TableName& table, const Condition& where) {
  SelectSql parts(target);
  const std::string sql = fmt::format("SELECT 1 FROM {}{}", target.quote(table), parts.where(where));
  return !rows_of_query(target, target.state_sql().first_rows_sql(sql, 1), parts.parameters()).empty();
}

std::optional<uint64_t> lowest(Target& target, const TableName& table, Field field, const Condition& where) {
  return first_count_in(aggregates_of(target, table, "min(" + target.quote(field.name) + ")", where));
}

std::optional<uint64_t> highest(Target& target, const TableName& table, Field field, const Condition& where) {
  return first_count_in(aggregates_of(target, table, "max(" + target.quote(field.name) + ")", where));
}

Extent extent_of(Target& target, const TableName& table, Field field, const Condition& where) {
  const OwnedRow row = aggregates_of(
      target, table, fmt::format("count(*), min({0}), max({0})", target.quote(field.name)), where);
  return {count_in(row[0]), to_text(row[1]), to_text(row[2])};
}

uint64_t update_rows(Target& target, const TableName& table, std::initializer_list<Assignment> assignments,
                     const Condition& where) {
  SelectSql parts(target);
  std::string list;
  for (const Assignment& each : assignments)
    append_item(list, parts.field(each.field) + " = " + parts.operand(each.value));
  const std::string sql = fmt::format("UPDATE {} SET {}{}", target.quote(table), list, parts.where(where));
  return target.run(sql, parts.parameters());
}

uint64_t increment_in_rows(Target& target, const TableName& table, Field field, const Condition& where) {
  SelectSql parts(target);
  const std::string sql = fmt::format("UPDATE {0} SET {1} = {1} + 1{2}", target.quote(table),
                                      target.quote(field.name), parts.where(where));
  return target.run(sql, parts.parameters());
}

uint64_t delete_rows(Target& target, const TableName& table, const Condition& where) {
  SelectSql parts(target);
  const std::string sql = fmt::format("DELETE FROM {}{}", target.quote(table), parts.where(where));
  return target.run(sql, parts.parameters());
}

}  // namespace trailkeep::target
