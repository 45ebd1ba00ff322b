#pragma once

#include <string>
#include <vector>

#include "servers/server.h"

namespace trailkeep::test {

// Runs statements as the administrator and returns their rows. The URL is one that Server or Database gave.
std::vector<std::string> query(Engine engine, const std::string& url, const std::string& sql);

}  // namespace trailkeep::test
