#include "model/setup.h"

#include <fmt/core.h>

#include <array>

namespace trailkeep::test {

std::string Setup::yaml() const {
  constexpr std::array kPolicies = {"reperror: {default: abend}", "reperror: {default: ignore}",
                                    "reperror: {default: discard}", "reperror: {default: transdiscard}",
                                    "reperror: {default: discard}, handlecollisions: true"};
  std::string text = batch_changes ? fmt::format("grouptransops: {}\n", *batch_changes) : "";
  // The source gains a column that only managed history takes.
  text += "on_source_change: ignore\nmaps:\n";
  if (has_own_history)
    text += "  - {source: S.ITEM, target: log, insertallrecords: true, ignore: [updatebefores]}\n";
  if (has_replica)
    text +=
        fmt::format("  - {{source: S.ITEM, target: items, {}}}\n", kPolicies.at(static_cast<size_t>(policy)));
  if (has_managed_history) text += "  - {source: S.ITEM, history: history}\n";
  return text;
}

}  // namespace trailkeep::test
