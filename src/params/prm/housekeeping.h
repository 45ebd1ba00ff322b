#pragma once

#include "draft.h"
#include "tokens.h"

// Parameters that tune GoldenGate or Oracle and change no row here. Each is accepted with a note.
namespace trailkeep::params {

// False if the next word is not one of them.
bool read_housekeeping(Tokens& tokens, Draft& draft);
bool read_map_housekeeping(Tokens& tokens, Draft& draft);
void append_housekeeping_words(std::vector<std::string_view>& words);

// What follows DBOPTIONS.
void read_database_options(Tokens& tokens, Draft& draft);

// Throws if the next word is one that trailkeep refuses by name.
void refuse_if_unsupported(const Tokens& tokens);

}  // namespace trailkeep::params
