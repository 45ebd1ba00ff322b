#pragma once

#include <string>

namespace trailkeep {

// Each is empty if the system does not tell. The user is the one whose rights the process has.
std::string this_host();
std::string this_user();

}  // namespace trailkeep
