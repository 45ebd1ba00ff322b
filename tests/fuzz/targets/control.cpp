// Both ends of the control socket: a request to the daemon's server, and a status as `info` reads and shows
// it.
#include "trailkeep/operations/control.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <boost/asio/io_context.hpp>

#include "daemon/http_server.h"
#include "daemon/metrics.h"
#include "daemon/status_page.h"
#include "fuzz/target.h"
#include "support/scratch.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/wording.h"

namespace trailkeep::fuzz {
namespace {

struct ControlServer {
  test::Scratch folder;
  daemon::EventLoop loop;
  daemon::HttpServer server{loop, folder / "s", [](const daemon::HttpServer::Request& request) {
                              return daemon::HttpServer::Response{200, request.method + request.path};
                            }};
};

void send_request(std::string_view request) {
  static ControlServer ours;
  const Descriptor client(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (ours.folder / "s").copy(address.sun_path, sizeof address.sun_path - 1);
  require(connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
          "the server still listens");
  send(client.get(), request.data(), request.size(), MSG_NOSIGNAL);
  shutdown(client.get(), SHUT_WR);
  std::array<char, 9> answer{};
  while (recv(client.get(), answer.data(), answer.size(), 0) < 0 && errno == EAGAIN)
    ours.loop.context().run_one();
  require(std::string_view(answer.data(), answer.size()) == "HTTP/1.1 ", "each request is answered");
  ours.loop.context().poll();
}

void show_status(std::string_view answer) {
  const operations::Status status = operations::parse_status(answer, "the socket");
  for (const operations::Fact& fact : operations::all_facts(status))
    require(printable(fact.text) == fact.text, "a fact is fit for a terminal");
  require(daemon::status_page(status, {}).find("<script") == std::string::npos, "names stay text in HTML");
  daemon::to_metrics(status);
  operations::to_json(status);
}

void read_control(std::string_view input) {
  input.starts_with('{') ? show_status(input) : send_request(input);
}

std::vector<std::string> control_seeds() {
  const Instant time{std::chrono::seconds(1'800'000'000)};
  const std::chrono::milliseconds lag(1500);
  const operations::Status status{.group = "g",
                                  .trail = "dirdat/<script>",
                                  .taken_at = time,
                                  .state = operations::State::Running,
                                  .reason = "a\nb",
                                  .pid = 7,
                                  .started_at = time,
                                  .seqno = 1,
                                  .rba = 2,
                                  .csn = "100",
                                  .commit_time = time,
                                  .checkpoint_at = time,
                                  .lag = lag,
                                  .lag_at_checkpoint = lag,
                                  .bytes_behind = 3000,
                                  .retained_wal_bytes = 1,
                                  .warnings = {"\x1B[2J<script>"},
                                  .tables = {{"SHOP.<script>", "a\"\\b"}}};
  return {operations::to_json(status), std::string(operations::kStatusRequest) + " HTTP/1.0\r\n\r\n",
          std::string(operations::kStopRequest) +
              "?a=b HTTP/1.1\r\nHost: localhost:1\r\nContent-Length: 0\r\n\r\n",
          "HEAD / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n"};
}

const bool kHasControl = add_target({"control", control_seeds, read_control});

}  // namespace
}  // namespace trailkeep::fuzz
