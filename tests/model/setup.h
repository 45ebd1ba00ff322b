#pragma once

#include <optional>
#include <string>

namespace trailkeep::test {

// How a group keeps S.ITEM.
struct Setup {
  // For a change that the replica refuses.
  enum class Policy { Stop, Ignore, Discard, DiscardTransaction, HandleCollisions };

  bool has_replica = true;          // `items`
  bool has_own_history = true;      // `log`, which has no key to keep a row from being doubled
  bool has_managed_history = true;  // `history`
  Policy policy = Policy::Discard;
  std::optional<size_t> batch_changes;

  // The group's settings and maps.
  std::string yaml() const;
};

inline constexpr const char* kItemSchema =
    "create table items (id int primary key, n int, a varchar(8), b varchar(8));"
    "create table log (id int, n int, a varchar(20), b varchar(20))";

}  // namespace trailkeep::test
