#pragma once

#include "trailkeep/target/target.h"
#include "trailkeep/value/owned_row.h"

namespace trailkeep::history {

// For DDL, which takes no parameters.
std::string sql_literal(const target::Target& target, std::string_view text);

// No view can raise an error of its own, so this provokes one that quotes the reason. It depends on the
// row `h`, or a planner would work it out ahead.
std::string failure_sql(const target::Target& target, std::string_view reason);

// On PostgreSQL, a number that orders CSNs as Csn does.
std::string csn_rank(std::string_view csn);

// For a short result.
std::vector<OwnedRow> select_rows(target::Target& target, std::string_view sql,
                                  std::span<const Value> parameters = {});

// A name beside `table` for something that belongs to it: its own with a suffix. If that does not fit, or
// `must_differ`, part of the table's name gives way to a hash of it.
TableName name_beside(const target::Target& target, const TableName& table, std::string_view suffix,
                      bool must_differ = false);

// The rows whose CSNs rise with _seq.
inline constexpr std::string_view kIsInCsnOrder = "_op NOT IN ('snapshot', 'gap')";

// The rows that stand for no row of the source. All their columns are absent.
inline constexpr std::string_view kIsMark = "_op IN ('truncate', 'load', 'gap')";

}  // namespace trailkeep::history
