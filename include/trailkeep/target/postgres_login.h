#pragma once

#include "trailkeep/base/error.h"
#include "trailkeep/target/target.h"

// Logging in to PostgreSQL, as a target or a source.
namespace trailkeep::target::postgres {

// What the server is to us, for errors.
struct Peer {
  std::string_view name;
  ErrorCode unavailable;
};
inline constexpr Peer kTargetPeer{"PostgreSQL", errors::kTargetUnavailable};

// A URL for libpq, to which more options can be added with &. `address` is what follows the scheme's colon.
// For another host it asks for verified TLS, unless the user has chosen an sslmode.
std::string conninfo_for(std::string_view address, const Login& login);

// Throws errors::kPooler if the URL leads to a pooler that hands one session to several clients. Call it
// before any connection that changes a setting or takes a lock; it does neither.
enum class Route { Direct, ThroughProxy };
Route require_own_session(const std::string& conninfo, const Peer& peer);

// Throws errors::kLoginRefused if a person must act. `message` is libpq's.
[[noreturn]] void raise_connect_failure(const std::string& conninfo, std::string_view message,
                                        const Peer& peer);

}  // namespace trailkeep::target::postgres
