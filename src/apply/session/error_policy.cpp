#include "error_policy.h"

#include <algorithm>
#include <vector>

#include "trailkeep/mapping/selection.h"

namespace trailkeep::apply {
namespace {

using Cause = RowError::Cause;
using Response = params::ErrorRule::Response;

// The codes that a rule may use for this error: Oracle's first. We find many errors before the database
// does, so the codes that it would have given count too.
std::vector<std::string_view> codes_of(const RowError& error) {
  switch (error.cause()) {
    case Cause::Duplicate: return {"1", "23505", "1062", error.native()};
    case Cause::MissingRow: return {"1403", "100"};
    case Cause::NotNull: return {"1400", "1407", "23502", "1048", error.native()};
    case Cause::TooLong: return {"12899", "22001", "1406", error.native()};
    case Cause::Overflow: return {"1438", "22003", "1264", error.native()};
    case Cause::Raised: return {error.native()};
    default: break;
  }
  const std::string& native = error.native();
  if (native == "23503" || native == "1451" || native == "1452" || native == "787")
    return {"2291", "2292", native};
  if (native == "23514" || native == "4025" || native == "3819" || native == "275") return {"2290", native};
  return {native};
}

template <typename Matches>
const params::ErrorRule* last_rule(const params::MapSpec& map, Matches matches) {
  const auto found = std::find_if(map.error_rules.rbegin(), map.error_rules.rend(),
                                  [&](const params::ErrorRule& rule) { return matches(rule.error); });
  return found == map.error_rules.rend() ? nullptr : &*found;
}

bool needs_exception_map(const params::ErrorRule* rule) { return rule != nullptr && is_exception(*rule); }

}  // namespace

std::string error_number(const RowError& error) { return std::string(codes_of(error).front()); }

params::ErrorRule rule_for(const params::ReplicatSpec& group, const params::MapSpec& map,
                           const RowError& error) {
  const bool skips_bad_character =
      error.cause() == Cause::BadCharacter && group.bad_characters.action == BadCharacterPolicy::Action::Skip;
  const bool skips_undecided =
      map.discard_undecided && dynamic_cast<const mapping::UndecidedFilter*>(&error) != nullptr;
  if (skips_bad_character || skips_undecided) return {.response = Response::Discard};
  const std::vector<std::string_view> codes = codes_of(error);
  const params::ErrorRule* rule =
      last_rule(map, [&](std::string_view code) { return std::ranges::count(codes, code) > 0; });
  if (rule == nullptr) rule = last_rule(map, [](std::string_view code) { return code == "default"; });
  if (needs_exception_map(rule) && map.exception_map.empty()) {
    rule = last_rule(map, [](std::string_view code) { return code == "default2"; });
    if (needs_exception_map(rule)) rule = nullptr;
  }
  return rule == nullptr ? params::ErrorRule() : *rule;
}

bool may_continue_after_error(const params::ReplicatSpec& group, const params::MapSpec& map) {
  return !map.error_rules.empty() || !map.filters.empty() || map.where ||
         group.bad_characters.action == BadCharacterPolicy::Action::Skip;
}

}  // namespace trailkeep::apply
