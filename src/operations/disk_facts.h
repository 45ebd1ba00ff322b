#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "trailkeep/base/clock.h"

namespace trailkeep::operations {

struct DiskFacts {
  uint64_t size = 0;
  Instant written_at;
};

// Nothing if the file has gone.
inline std::optional<DiskFacts> disk_facts_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return DiskFacts{static_cast<uint64_t>(status.st_size), Instant(std::chrono::seconds(status.st_mtime))};
}

}  // namespace trailkeep::operations
