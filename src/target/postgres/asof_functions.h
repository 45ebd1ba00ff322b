#pragma once

#include "history/versions_sql.h"

// The PL/pgSQL of the functions that answer as of a CSN or a time, which is their one argument.
namespace trailkeep::target::postgres {

std::string asof_csn_body(const ViewSource& source, std::string_view versions_view);
std::string asof_time_body(const ViewSource& source, std::string_view versions_view);

// Citus cannot plan the real query. This has its columns, and fails with the reason whenever it is read.
std::string refusing_versions_sql(const Target& target, const ViewedTable& table);

}  // namespace trailkeep::target::postgres
