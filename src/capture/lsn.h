#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <string>

namespace trailkeep::capture {

// A place in the source's log. "Up to" one means: the transactions whose commit record starts before it.
using Lsn = uint64_t;

inline std::string lsn_text(Lsn lsn) { return fmt::format("{:08X}/{:08X}", lsn >> 32, lsn & UINT32_MAX); }

// 0 for an empty text.
inline Lsn parse_lsn(const std::string& text) {
  char* slash = nullptr;
  const uint64_t high = std::strtoull(text.c_str(), &slash, 16);
  return *slash == '/' ? high << 32 | std::strtoull(slash + 1, nullptr, 16) : 0;
}

// One byte into the commit record, so that the CSNs up to any LSN are those committed before it.
inline Lsn csn_of_commit(Lsn record_start) { return record_start + 1; }

}  // namespace trailkeep::capture
