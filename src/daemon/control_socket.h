#pragma once

#include <optional>

#include "best_effort.h"
#include "http_server.h"

namespace trailkeep::daemon {

// The socket at which `info` and `stop` reach this process.
class ControlSocket {
 public:
  ControlSocket(EventLoop& loop, const params::GroupSpec& group, HttpServer::Handler handler)
      : loop_(loop), group_(group), handler_(std::move(handler)) {}
  ~ControlSocket();

  // Makes the socket unless it is there, since the state folder may be deleted at any time. True if it did.
  bool ensure();

 private:
  EventLoop& loop_;
  const params::GroupSpec& group_;
  HttpServer::Handler handler_;
  std::string path_;
  std::optional<HttpServer> server_;
  BestEffort best_effort_;
};

}  // namespace trailkeep::daemon
