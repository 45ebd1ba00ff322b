#pragma once

#include <unordered_map>

#include "draft.h"
#include "tokens.h"

namespace trailkeep::params {

// Reads MAP statements, and the parameters that apply to the MAPs after them.
class MapStatements {
 public:
  explicit MapStatements(Draft& draft);

  // False if the next word is not such a parameter.
  bool read_positional(Tokens& tokens);
  static void append_positional_words(std::vector<std::string_view>& words);

  // What follows MAP.
  void read_map(Tokens& tokens);
  // What follows MAPEXCLUDE, SCHEMAEXCLUDE or CATALOGEXCLUDE: a name that lacks this many last parts.
  void read_exclusion(Tokens& tokens, size_t parts_left_out);
  void finish();

 private:
  void add_exceptions_map(MapSpec map);

  Draft& draft_;
  MapSpec in_force_;
  std::optional<NamePattern::Part> catalog_;
  std::optional<Location> unused_since_;  // the first positional parameter that no MAP has followed yet
  std::unordered_map<std::string, size_t> last_map_of_source_;
};

}  // namespace trailkeep::params
