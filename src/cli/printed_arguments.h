#pragma once

#include "trailkeep/params/name_pattern.h"
#include "trailkeep/value/csn.h"

// Arguments that may have been copied from a command's output. Both throw Error(Usage).
namespace trailkeep::cli {

// A table's name as in a map, or as a trail has it, where blanks and punctuation have no quotes.
params::NamePattern table_argument(std::string_view text);

// A CSN to compare with a trail's or history's, which may have a form that we do not know.
Csn csn_to_compare(std::string_view text);

}  // namespace trailkeep::cli
