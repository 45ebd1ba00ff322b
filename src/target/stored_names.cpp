#include "trailkeep/target/stored_names.h"

#include "state_dialect.h"

namespace trailkeep::target {

std::string StoredNames::stored(const TableName& table) const {
  return target_.state_sql().stored_name(target_, target_.qualify(table));
}

const TableName& StoredNames::table_of(const std::string& stored) {
  auto found = known_.find(stored);
  if (found == known_.end())
    found = known_.emplace(stored, target_.qualify(target_.state_sql().table_named(target_, stored))).first;
  return found->second;
}

bool StoredNames::is_in_original(const TableName& table) {
  return target_.state_sql().is_in_original(target_, table);
}

TableName split_at_dot(Target& target, const std::string& text) {
  const auto split = [&](size_t dot) { return TableName{text.substr(0, dot), text.substr(dot + 1)}; };
  const size_t first = text.find('.');
  if (first == std::string::npos) return {"", text};
  for (size_t dot = text.rfind('.'); dot > first; dot = text.rfind('.', dot - 1)) {
    if (target.describe(split(dot)) != nullptr) return split(dot);
  }
  return split(first);
}

}  // namespace trailkeep::target
