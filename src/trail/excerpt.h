#pragma once

#include <span>
#include <string>

#include "record.h"

namespace trailkeep::trail {

// A file whose only transaction is the records of one change, under the header of the file of the last.
// Empty if columns are to be left out of data that is no column list.
std::string make_excerpt(std::span<const Record* const> records, const Change& change,
                         const Transaction& transaction, std::span<const uint16_t> left_out);

}  // namespace trailkeep::trail
