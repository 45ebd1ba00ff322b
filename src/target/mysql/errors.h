#pragma once

#include <set>
#include <string>
#include <string_view>

#include "trailkeep/target/parameters.h"

namespace trailkeep::target::mysql {

// What the catalog has shown. The server names these only in messages that also hold values.
struct KnownNames {
  std::set<std::string> columns;
  std::set<std::string> constraints;
};

struct ServerError {
  unsigned number;
  std::string_view state;
  std::string_view message;
  Parameters parameters;
};

// Throws our error for the server's.
[[noreturn]] void raise_error(const ServerError& error, const KnownNames& names);
[[noreturn]] void raise_connect_failure(unsigned number, std::string_view message);

}  // namespace trailkeep::target::mysql
