#include "endurance/loopback.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace trailkeep::test {
namespace {

Descriptor prompt_socket() {
  Descriptor made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return made;
}

// `call` is bind or connect.
bool at_loopback(int (*call)(int, const sockaddr*, socklen_t), const Descriptor& socket, uint16_t port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

Descriptor listen_on_loopback() {
  Descriptor listener = prompt_socket();
  if (!at_loopback(bind, listener, 0) || listen(listener.get(), SOMAXCONN) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot listen");
  return listener;
}

uint16_t port_of(const Descriptor& listener) {
  sockaddr_in address{};
  socklen_t length = sizeof address;
  getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &length);
  return ntohs(address.sin_port);
}

Descriptor connect_on_loopback(uint16_t port) {
  Descriptor connection = prompt_socket();
  return at_loopback(connect, connection, port) ? std::move(connection) : Descriptor();
}

}  // namespace trailkeep::test
