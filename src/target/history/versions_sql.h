#pragma once

#include "sql_views.h"

// The queries of the views, for a table's latest definition.
namespace trailkeep::target {

// What one text of a view or function is written from.
struct ViewSource {
  const Target& target;
  const SqlViews& dialect;
  const ViewedTable& table;
  ViewEdition edition;
};

std::string versions_sql(const ViewSource& source);
std::string current_sql(const ViewSource& source, std::string_view versions_view);

}  // namespace trailkeep::target
