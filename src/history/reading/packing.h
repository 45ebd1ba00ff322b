#pragma once

#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/value/value.h"

// Rows as bytes that only this process reads back.
namespace trailkeep::history {

template <typename Plain>
void append_plain(std::string& out, const Plain& plain) {
  out.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

template <typename Plain>
Plain take_plain(std::string_view& bytes) {
  Plain plain;
  std::memcpy(&plain, bytes.data(), sizeof plain);
  bytes.remove_prefix(sizeof plain);
  return plain;
}

void pack_row(std::string& out, std::span<const Value> row);
// The values are views of `bytes`.
void unpack_row(std::string_view bytes, std::vector<Value>& row);

}  // namespace trailkeep::history
