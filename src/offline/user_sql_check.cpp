#include "user_sql_check.h"

#include <algorithm>
#include <array>

#include "trailkeep/base/text.h"

namespace trailkeep::offline {
namespace {

// Whether the statement can change nothing but this session.
bool is_plain_setting(std::string_view statement) {
  constexpr std::array kReachFurther = {";",    "global", "persist", "password", "default role",
                                        "read", " for "};
  const std::string text = to_lower(trim(statement));
  return text.starts_with("set ") &&
         std::ranges::none_of(kReachFurther, [&](std::string_view word) { return contains(text, word); });
}

}  // namespace

target::Findings check_user_sql(target::Target& target, const params::ReplicatSpec& group) {
  target::Findings found;
  // A statement that was not run may create what a later one names, so after it a refusal is only a warning.
  std::vector<std::string>* refusals = &found.faults;
  const auto attempt = [&](const std::string& origin, const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      if (error.is_temporary()) throw;
      refusals->push_back(with_code({error.code(), origin + ": " + error.what()}));
    }
  };

  for (size_t i = 0; i < group.startup_sql.size(); ++i) {
    const std::string& sql = group.startup_sql[i];
    const std::string origin = fmt::format("the group's SQLEXEC number {}", i + 1);
    if (is_plain_setting(sql)) {
      attempt(origin, [&] { target.set_up_session({&sql, 1}); });
      continue;
    }
    attempt(origin, [&] { target.inspect_statement(sql); });
    found.warnings.push_back(origin + " is not a plain SET, so it was not run");
    refusals = &found.warnings;
  }

  const auto inspect_lookups = [&](const params::MapSpec& map) {
    for (const params::Lookup& lookup : map.lookups) {
      if (lookup.query.empty()) continue;
      attempt(lookup.location.text() + ": SQLEXEC " + lookup.id,
              [&] { target.inspect_statement(lookup.query); });
    }
  };
  for (const params::MapSpec& map : group.maps) {
    inspect_lookups(map);
    std::ranges::for_each(map.exception_map, inspect_lookups);
  }
  return found;
}

}  // namespace trailkeep::offline
