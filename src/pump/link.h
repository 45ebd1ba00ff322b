#pragma once

#include <functional>
#include <memory>

#include "trailkeep/pump/pump.h"

namespace trailkeep::pump {

// A TLS connection whose two ends have proved who they are. A wait that lasts too long, and any failure,
// throws Error(Temporary); a stop throws WorkerControl::Stopped.
class Link {
 public:
  virtual ~Link() = default;
  virtual void write(std::string_view bytes) = 0;
  virtual void read(std::span<char> into) = 0;
  // Whether the peer's certificate is for this name.
  virtual bool peer_is(const std::string& name) = 0;
  // From any thread: makes the waits fail.
  virtual void abort() = 0;
};

// Throws Error(Config) if the collector's certificate is not to be trusted.
std::unique_ptr<Link> connect_to_collector(const params::Address& collector, const params::TlsSpec& tls,
                                           const trail::WorkerControl& worker);

// Calls `serve` on a thread of its own for each pump whose certificate the CA signed, and logs its failure.
// Calls `tick` several times a second.
void serve_pumps(const params::CollectorSpec& spec, trail::WorkerControl& worker,
                 const std::function<void(Link&)>& serve, const std::function<void()>& tick);

}  // namespace trailkeep::pump
