#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "trailkeep/operations/status.h"

// A status in words, for the terminal and the status page.
namespace trailkeep::operations {

// As in "1 change" and "2 changes".
std::string count_of(uint64_t count, std::string_view noun);
// HH:MM:SS, or "unknown".
std::string clock_text(std::optional<std::chrono::milliseconds> time);
std::optional<std::chrono::milliseconds> time_since(std::optional<Instant> then, const Status& status);
// As in "2026-03-01 14:30:00 UTC".
std::string time_text(Instant time);
// As in "1.5 MiB".
std::string bytes_text(uint64_t bytes);
// As in "no op updates".
std::string count_label(size_t count);
// Those from `first` to `last` that are not zero, as in "inserts 3, deletes 1".
std::string list_counts(const mapping::Counts& counts, mapping::Count first, mapping::Count last);

struct Fact {
  std::string label;
  std::string text;  // printable, on one line
};

// How far behind the group is.
std::vector<Fact> lag_facts(const Status& status);
// Those, between what it is and where it is.
std::vector<Fact> all_facts(const Status& status);

}  // namespace trailkeep::operations
