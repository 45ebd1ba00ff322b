// Makes a server on loopback seem far away: relays each connection, and holds back the bytes of both ways.
//
//   bench_wide_relay PORT ROUND_TRIP_MICROSECONDS      prints the port at which it listens

#include <fmt/core.h>
#include <poll.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <deque>
#include <thread>

namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using std::chrono::nanoseconds;
using std::chrono::steady_clock;

bool has_news(tcp::socket& socket, nanoseconds patience) {
  pollfd wanted{socket.native_handle(), POLLIN, 0};
  const auto seconds = std::chrono::floor<std::chrono::seconds>(patience);
  const timespec timeout{seconds.count(), (patience - seconds).count()};
  return ppoll(&wanted, 1, &timeout, nullptr) > 0;
}

// Until either side ends. Reading continues while bytes are under way, so the delay does not limit the rate.
void carry(tcp::socket& from, tcp::socket& to, nanoseconds delay) {
  std::deque<std::pair<steady_clock::time_point, std::string>> under_way;
  std::vector<char> buffer(size_t{256} << 10);
  boost::system::error_code read_error;
  boost::system::error_code write_error;
  while (!write_error && !(read_error && under_way.empty())) {
    const nanoseconds wait = under_way.empty() ? delay : under_way.front().first - steady_clock::now();
    if (!read_error && wait.count() > 0 && (under_way.empty() || has_news(from, wait))) {
      const size_t count = from.read_some(asio::buffer(buffer), read_error);
      under_way.emplace_back(steady_clock::now() + delay, std::string(buffer.data(), count));
    } else {
      std::this_thread::sleep_until(under_way.front().first);
      asio::write(to, asio::buffer(under_way.front().second), write_error);
      under_way.pop_front();
    }
  }
  to.shutdown(tcp::socket::shutdown_both, write_error);
}

void relay(tcp::socket client, tcp::socket server, nanoseconds delay) {
  const std::jthread back([&] { carry(server, client, delay); });
  carry(client, server, delay);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: bench_wide_relay PORT ROUND_TRIP_MICROSECONDS");
  const tcp::endpoint target(asio::ip::address_v4::loopback(), static_cast<uint16_t>(std::stoul(argv[1])));
  const nanoseconds delay = nanoseconds(std::chrono::microseconds(std::stoul(argv[2]))) / 2;
  if (delay.count() == 0) throw std::runtime_error("the round trip must take some time");

  asio::io_context io;
  tcp::acceptor acceptor(io, {target.address(), 0});
  fmt::print("{}\n", acceptor.local_endpoint().port());
  std::fflush(stdout);
  for (;;) {
    tcp::socket client = acceptor.accept();
    tcp::socket server(io);
    server.connect(target);
    for (tcp::socket* socket : {&client, &server}) socket->set_option(tcp::no_delay(true));
    std::thread(relay, std::move(client), std::move(server), delay).detach();
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  std::fputc('\n', stderr);
  return 1;
}
