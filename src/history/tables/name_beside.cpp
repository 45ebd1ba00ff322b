#include "name_beside.h"

#include <fmt/core.h>

#include "seals/sha256.h"
#include "trailkeep/base/text.h"

namespace trailkeep::history {

TableName hashed_name_beside(const target::Target& target, const TableName& table, std::string_view suffix) {
  std::string stem = table.name;
  const std::string ending = fmt::format("_{}{}", sha256(table.name).substr(0, 8), suffix);
  while (!stem.empty() && (!is_valid_utf8(stem) || !target.name_fits(stem + ending))) stem.pop_back();
  return {table.schema, stem + ending};
}

TableName name_beside(const target::Target& target, const TableName& table, std::string_view suffix) {
  const std::string plain = table.name + std::string(suffix);
  return target.name_fits(plain) ? TableName{table.schema, plain} : hashed_name_beside(target, table, suffix);
}

}  // namespace trailkeep::history
