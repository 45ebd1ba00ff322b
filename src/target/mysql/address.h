#pragma once

#include <string>

#include "trailkeep/target/target.h"

namespace trailkeep::target::mysql {

struct Address {
  std::string database;
  std::string host;
  bool needs_tls = false;
  std::string soci_options;  // may hold the password
};

// Reads //[USER[:PASSWORD]@][HOST][:PORT]/DATABASE[?OPTION=VALUE&…].
Address parse_address(std::string_view text, const Login& login);

}  // namespace trailkeep::target::mysql
