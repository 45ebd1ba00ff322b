#pragma once

#include <string>

#include "command_line.h"

namespace trailkeep::cli {

// --yes, for a command that cannot be undone.
struct Confirmation {
  bool yes = false;

  void declare(Command& command);
  // Prints the preview. Throws a Usage error unless --yes was given, or a person at a terminal agrees.
  void operator()(const std::string& preview) const;
};

}  // namespace trailkeep::cli
