#pragma once

#include <chrono>
#include <functional>
#include <initializer_list>
#include <memory>

namespace boost::asio {
class io_context;
}

namespace trailkeep::daemon {

// The Asio loop, behind a header that is quick to compile. Handlers run on the thread that calls run().
class EventLoop {
 public:
  using Handler = std::function<void()>;

  EventLoop();
  ~EventLoop();

  void on_signals(std::initializer_list<int> signals, Handler handler);
  // The handler must read all there is. The descriptor must stay open while the loop runs.
  void on_readable(int descriptor, Handler handler);
  void every(std::chrono::milliseconds interval, Handler handler);

  boost::asio::io_context& context();

  void run();
  // From any thread, also before run().
  void stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace trailkeep::daemon
