#pragma once

#include "trailkeep/target/target.h"

// For a connection to PostgreSQL that is not a Target.
namespace trailkeep::target::postgres {

// A URL for libpq, to which more options can be added with &. `address` is what follows the scheme's colon.
// For another host it asks for verified TLS, unless the user has chosen an sslmode.
std::string conninfo_for(std::string_view address, const Login& login);

// Throws Error(Config) if the URL leads to a pooler that hands one session to several clients. Call it before
// any connection that changes a setting or takes a lock; it does neither.
enum class Route { Direct, ThroughProxy };
Route require_own_session(const std::string& conninfo);

// Throws Error(Config) if a person must act, and otherwise Error(Temporary). The first line of `message` is
// left out.
[[noreturn]] void raise_connect_failure(const std::string& conninfo, std::string_view message);

}  // namespace trailkeep::target::postgres
