#pragma once

#include <string>
#include <vector>

#include "trailkeep/trail/writer.h"

// What our own writer makes, to begin a search from.
namespace trailkeep::fuzz {

// A column of each type.
const trail::TableDef& sample_table();

// The two files of a trail with each kind of record. A transaction runs from one into the other.
std::vector<std::string> sample_trail(trail::WriterOptions options);

}  // namespace trailkeep::fuzz
