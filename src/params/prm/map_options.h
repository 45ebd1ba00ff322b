#pragma once

#include "draft.h"
#include "tokens.h"
#include "vocabulary.h"

namespace trailkeep::params {

// All that follows a MAP's source. A MAPEXCEPTION starts from `in_force`.
MapRole read_map_options(Tokens& tokens, const MapSpec& in_force, MapSpec& map, Draft& draft);
void set_exception_map(MapSpec& owner, MapSpec exceptions);

// GETINSERTS, NOHANDLECOLLISIONS and the like. False if the next word is not one.
bool read_toggle(Tokens& tokens, MapSpec& map);
void append_toggle_words(std::vector<std::string_view>& words);

// What follows REPERROR.
void read_error_rule(Tokens& tokens, std::vector<ErrorRule>& rules);
// What follows SQLEXEC in a map.
void read_lookup(Tokens& tokens, MapSpec& map, Draft& draft);

}  // namespace trailkeep::params
