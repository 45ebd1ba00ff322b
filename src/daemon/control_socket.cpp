#include "control_socket.h"

#include "trailkeep/operations/control.h"

namespace trailkeep::daemon {

ControlSocket::~ControlSocket() {
  if (server_) unlink(path_.c_str());
}

bool ControlSocket::ensure() {
  if (server_ && access(path_.c_str(), F_OK) == 0) return false;
  server_.reset();
  best_effort_.attempt([this] {
    path_ = operations::claim_socket_path(group_);
    server_.emplace(loop_, operations::SocketName(path_).text(), handler_);
  });
  return server_.has_value();
}

}  // namespace trailkeep::daemon
