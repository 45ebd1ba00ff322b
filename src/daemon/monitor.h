#pragma once

#include <optional>

#include "best_effort.h"
#include "http_server.h"
#include "observer.h"
#include "status_page.h"

namespace trailkeep::daemon {

// Serves metrics, health, readiness and the status page. It changes nothing.
class Monitor {
 public:
  Monitor(EventLoop& loop, params::Address address, const Observer& observer);

  // To be called about once a second.
  void tick();

 private:
  // The port may be taken for now, as by the writer that this process stands by for.
  void listen();
  void take_sample();
  HttpServer::Response answer(const HttpServer::Request& request) const;

  EventLoop& loop_;
  params::Address address_;
  const Observer& observer_;
  std::optional<HttpServer> server_;
  BestEffort best_effort_;

  uint64_t ticks_ = 0;
  std::deque<Sample> samples_;
  uint64_t sampled_changes_ = 0;
};

}  // namespace trailkeep::daemon
