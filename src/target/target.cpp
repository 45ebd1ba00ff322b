#include "trailkeep/target/target.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailkeep::target {
namespace {

// SQLite nests a chain of ORs, to a depth of 1,000 at most.
constexpr size_t kKeysPerQuery = 400;

std::string key_query(const SqlDialect& dialect, const TableSchema& table, const ColumnList& key,
                      size_t keys) {
  std::vector<std::string> names;
  for (const uint16_t column : key) names.push_back(dialect.quote(table.columns[column].name));
  const bool is_single = names.size() == 1;
  const std::vector<std::string> terms(
      keys, is_single ? "?" : fmt::format("{} = ?", fmt::join(names, " = ? AND ")));
  return fmt::format("SELECT {} FROM {} WHERE {}({})", fmt::join(names, ", "), dialect.quote(table.name),
                     is_single ? names[0] + " IN " : "", fmt::join(terms, is_single ? ", " : " OR "));
}

}  // namespace

void Target::ping() { run("SELECT 1"); }

void Target::find_keys(const TableSchema& table, const ColumnList& key, std::span<const Value> candidates,
                       const RowVisitor& visit) {
  while (!candidates.empty()) {
    const size_t keys = std::min(kKeysPerQuery, candidates.size() / key.size());
    run(key_query(*this, table, key, keys), candidates.first(keys * key.size()), visit);
    candidates = candidates.subspan(keys * key.size());
  }
}

}  // namespace trailkeep::target
