#include "event_loop.h"

#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>

namespace trailkeep::daemon {

namespace asio = boost::asio;

namespace {

// Runs `handler` each time that the wait which `arm` starts is over.
template <typename Arm>
void repeat(Arm arm, EventLoop::Handler handler) {
  arm([arm, handler = std::move(handler)](const boost::system::error_code& error,
                                          auto... /*details*/) mutable {
    if (error) return;
    handler();
    repeat(arm, std::move(handler));
  });
}

}  // namespace

struct EventLoop::State {
  asio::io_context context;
  std::list<asio::signal_set> signal_sets;
  std::list<asio::posix::stream_descriptor> descriptors;
  std::list<asio::steady_timer> timers;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() = default;

void EventLoop::on_signals(std::initializer_list<int> signals, Handler handler) {
  asio::signal_set& set = state_->signal_sets.emplace_back(state_->context);
  for (const int number : signals) set.add(number);
  repeat([&set](auto done) { set.async_wait(std::move(done)); }, std::move(handler));
}

void EventLoop::on_readable(int descriptor, Handler handler) {
  auto& stream = state_->descriptors.emplace_back(state_->context, dup(descriptor));
  repeat(
      [&stream](auto done) { stream.async_wait(asio::posix::descriptor_base::wait_read, std::move(done)); },
      std::move(handler));
}

void EventLoop::every(std::chrono::milliseconds interval, Handler handler) {
  asio::steady_timer& timer = state_->timers.emplace_back(state_->context);
  const auto arm = [&timer, interval](auto done) {
    timer.expires_after(interval);
    timer.async_wait(std::move(done));
  };
  repeat(arm, std::move(handler));
}

asio::io_context& EventLoop::context() { return state_->context; }

void EventLoop::run() { state_->context.run(); }

void EventLoop::stop() { state_->context.stop(); }

}  // namespace trailkeep::daemon
