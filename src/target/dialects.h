#pragma once

#include <string>
#include <string_view>

// What the databases on servers share: rules for their URLs, and time limits.
namespace trailkeep::target {

// A client would take the rest of such a password for a host or a port, and name it in its message.
void refuse_unencoded_password(std::string_view url);

// By its text alone: what a name resolves to is not to be trusted.
bool is_loopback(const std::string& host);

inline constexpr int kConnectTimeoutSeconds = 10;
// All other users of a table queue behind DDL that waits for it, so it soon gives way and tries again.
inline constexpr int kDdlLockWaitSeconds = 3;
// A host that has vanished is given up after a minute.
inline constexpr int kKeepaliveIdleSeconds = 30;
inline constexpr int kKeepaliveIntervalSeconds = 10;
inline constexpr int kKeepaliveProbes = 3;
inline constexpr int kUnacknowledgedLimitMs = 60'000;

}  // namespace trailkeep::target
