#pragma once

#include "group_arguments.h"
#include "trailkeep/history/query.h"

namespace trailkeep::cli {

// --csn and --time.
struct PointArguments {
  std::string csn;
  std::string time;

  void declare(Command& command);
  // A time with no offset is in the group's zone.
  history::Point get(const params::ReplicatSpec& group) const;
};

// As in dump, but bare for a terminal or CSV: times have a blank in the middle, and bytes are hexadecimal.
std::string plain_text(const Value& value);
// The same with NULL and (unknown). Text that could be misread is in quotes, as in dump.
std::string shown_text(const Value& value);
// An object with a key for each column that is known.
void append_json_row(std::string& out, const history::Definition& definition, std::span<const Value> row);

}  // namespace trailkeep::cli
