#pragma once

#include <string>

namespace trailkeep {

// What to do with bytes that are not a character in their character set: REPLACEBADCHAR.
struct BadCharacterPolicy {
  enum class Action {
    Abort,       // a RowError
    Skip,        // a RowError too; the applier discards the record
    Escape,      // \xNN, or \uNNNN for UTF-16
    Substitute,  // also SPACE
    Null,        // the whole value becomes NULL
  };

  Action action = Action::Abort;
  std::string substitute;
  bool warn = true;

  bool operator==(const BadCharacterPolicy&) const = default;
};

}  // namespace trailkeep
