#pragma once

#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "trailkeep/base/descriptor.h"

namespace trailkeep::test {

// Stands on loopback between clients and a server, as a proxy does. A connection that it silences stays open
// at both ends, and TCP's keepalives are answered, but nothing gets through. New connections work.
class Relay {
 public:
  explicit Relay(const std::string& server_url);

  // The server's URL with the relay's port.
  const std::string& url() const { return url_; }

  void silence_all();
  // The connection that next sends this text gets it through, and no reply.
  void silence_after(std::string text);
  size_t silenced() const;

 private:
  struct Link {
    Descriptor client;
    Descriptor server;
    bool is_silent = false;
  };

  void forward_for_a_moment();
  // False once the connection has ended.
  bool forward(Link& link, bool from_client);

  Descriptor listener_;
  uint16_t server_port_;
  std::string url_;
  mutable std::mutex mutex_;
  std::list<Link> links_;
  std::string last_words_;
  std::jthread thread_;
};

}  // namespace trailkeep::test
