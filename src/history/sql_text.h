#pragma once

#include "trailkeep/target/target.h"
#include "trailkeep/value/owned_row.h"

namespace trailkeep::history {

// For DDL, which takes no parameters.
std::string sql_literal(const target::Target& target, std::string_view text);

// For a short result.
std::vector<OwnedRow> select_rows(target::Target& target, std::string_view sql,
                                  std::span<const Value> parameters = {});

// A name beside `table` for something that belongs to it: its own with a suffix. If that does not fit, or
// `must_differ`, part of the table's name gives way to a hash of it.
TableName name_beside(const target::Target& target, const TableName& table, std::string_view suffix,
                      bool must_differ = false);

// Selects the _csn and _commit_time of the snapshot with which a table begins, if it does.
inline std::string initial_load_sql(const std::string& table) {
  return "SELECT _csn, _commit_time FROM " + table + " WHERE _seq = (SELECT min(_seq) FROM " + table +
         ") AND _txid LIKE 'snapshot-%'";
}

}  // namespace trailkeep::history
