#pragma once

#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "support/process.h"
#include "trailkeep/base/descriptor.h"

namespace trailkeep::test {

// Stands where systemd does.
class NotifySocket {
 public:
  NotifySocket() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
    sockaddr_un address{.sun_family = AF_UNIX};
    (folder_ / "notify").copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }

  Launch launch() const { return {{"NOTIFY_SOCKET=" + folder_ / "notify", "WATCHDOG_USEC=2000000"}}; }

  // The messages from the last call on, up to the first that has `piece`; throws if none comes.
  std::string until(const std::string& piece) const {
    std::string heard;
    const bool came = eventually([&] {
      std::array<char, 4096> message{};
      if (recv(socket_.get(), message.data(), message.size() - 1, 0) > 0)
        heard.append(message.data()) += '\n';
      return heard.find(piece) != std::string::npos;
    });
    if (!came) throw std::runtime_error("no " + piece + " in:\n" + heard);
    return heard;
  }

 private:
  Scratch folder_;
  Descriptor socket_;
};

}  // namespace trailkeep::test
