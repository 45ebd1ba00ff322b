#pragma once

#include <cstddef>

namespace trailkeep::target {

// Whether a failed statement was sent with values, which the database's message could quote.
enum class Parameters { None, Some };

inline Parameters parameters_of(size_t count) { return count == 0 ? Parameters::None : Parameters::Some; }

}  // namespace trailkeep::target
