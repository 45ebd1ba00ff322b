#pragma once

#include <cstdint>

#include "trailkeep/base/descriptor.h"

namespace trailkeep::test {

// On a port that the kernel picks.
Descriptor listen_on_loopback();
uint16_t port_of(const Descriptor& listener);
// Empty if nothing listens there.
Descriptor connect_on_loopback(uint16_t port);

}  // namespace trailkeep::test
