#pragma once

#include "trailkeep/base/descriptor.h"

namespace trailkeep {

// Makes the file and its folder, and locks it for as long as the result lives. Throws Error(Temporary) if
// another holds the lock.
Descriptor lock_file(const std::string& path);

}  // namespace trailkeep
