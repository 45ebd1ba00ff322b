#pragma once

#include "view_sql.h"

// The queries of the views, for a table's latest definition.
namespace trailkeep::history {

std::string versions_sql(const target::Target& target, const HistoryTable& table, ViewEdition edition);
std::string current_sql(const target::Target& target, const HistoryTable& table,
                        std::string_view versions_view, ViewEdition edition);

}  // namespace trailkeep::history
