#pragma once

#include <string>

#include "support/scratch.h"

namespace trailkeep::test {

// Makes NAME.crt and NAME.key, signed by AUTHORITY.crt, which is made if need be. Returns a group's `tls:`
// line, which trusts ca.crt.
std::string tls_for(const Scratch& folder, const std::string& name, const std::string& authority = "ca");

// A port on loopback that nothing listens at now.
int unused_port();

}  // namespace trailkeep::test
