#include "endurance/relay.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <vector>

#include "endurance/loopback.h"

namespace trailkeep::test {

Relay::Relay(const std::string& server_url)
    : listener_(listen_on_loopback()),
      server_port_(static_cast<uint16_t>(std::stoi(server_url.substr(server_url.rfind(':') + 1)))),
      url_(server_url.substr(0, server_url.rfind(':') + 1) + std::to_string(port_of(listener_)) +
           server_url.substr(server_url.rfind('/'))),
      thread_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) forward_for_a_moment();
      }) {}

void Relay::silence_all() {
  const std::lock_guard lock(mutex_);
  for (Link& link : links_) link.is_silent = true;
}

void Relay::silence_after(std::string text) {
  const std::lock_guard lock(mutex_);
  last_words_ = std::move(text);
}

size_t Relay::silenced() const {
  const std::lock_guard lock(mutex_);
  return static_cast<size_t>(std::ranges::count_if(links_, &Link::is_silent));
}

void Relay::forward_for_a_moment() {
  std::unique_lock lock(mutex_);
  std::vector<pollfd> sockets = {{listener_.get(), POLLIN, 0}};
  for (const Link& link : links_) {
    for (const Descriptor* end : {&link.client, &link.server})
      sockets.push_back({link.is_silent ? -1 : end->get(), POLLIN, 0});
  }
  lock.unlock();
  poll(sockets.data(), sockets.size(), 100);
  lock.lock();

  auto socket = sockets.begin() + 1;
  for (auto link = links_.begin(); link != links_.end(); socket += 2) {
    const bool is_open =
        (socket[0].revents == 0 || forward(*link, true)) && (socket[1].revents == 0 || forward(*link, false));
    link = is_open ? std::next(link) : links_.erase(link);
  }
  if (sockets[0].revents != 0) {
    links_.push_back({Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)),
                      connect_on_loopback(server_port_)});
  }
}

bool Relay::forward(Link& link, bool from_client) {
  if (link.is_silent) return true;
  std::array<char, 16'384> buffer;
  const ssize_t count =
      recv((from_client ? link.client : link.server).get(), buffer.data(), buffer.size(), 0);
  if (count <= 0) return false;
  const std::string_view bytes(buffer.data(), static_cast<size_t>(count));
  if (from_client && !last_words_.empty() && bytes.find(last_words_) != std::string_view::npos) {
    last_words_.clear();
    link.is_silent = true;
  }
  return send((from_client ? link.server : link.client).get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         count;
}

}  // namespace trailkeep::test
