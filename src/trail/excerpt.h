#pragma once

#include <span>
#include <string>

#include "record.h"

namespace trailkeep::trail {

// A file whose only transaction is the records of one change, under the header of the file of the last.
std::string make_excerpt(std::span<const Record* const> records, const Transaction& transaction);

}  // namespace trailkeep::trail
