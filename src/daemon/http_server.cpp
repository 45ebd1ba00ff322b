#include "http_server.h"

#include <sys/stat.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <list>

#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"

namespace trailkeep::daemon {
namespace {

namespace net = boost::asio;
namespace http = boost::beast::http;
using Protocol = net::generic::stream_protocol;
using boost::system::error_code;

constexpr size_t kMostClients = 64;
constexpr std::chrono::seconds kClientTimeLimit{10};
constexpr std::chrono::seconds kAcceptRetryDelay{1};

bool names_this_host(std::string_view host) {
  if (host.empty() || host.starts_with('[')) return true;
  host = host.substr(0, host.find(':'));
  error_code not_an_address;
  net::ip::make_address(host, not_an_address);
  return !not_an_address || equal_ignoring_case(host, "localhost");
}

class Client : public std::enable_shared_from_this<Client> {
 public:
  Client(Protocol::socket socket, HttpServer::Handler handler, bool checks_host)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor(), kClientTimeLimit),
        handler_(std::move(handler)),
        checks_host_(checks_host) {}

  void start() {
    deadline_.async_wait([weak = weak_from_this()](const error_code& /*cancelled*/) {
      if (const auto self = weak.lock()) self->drop();
    });
    http::async_read(socket_, buffer_, parser_, [self = shared_from_this()](const error_code& error, size_t) {
      self->send(error ? HttpServer::Response{400, "bad request\n"} : self->answer());
    });
  }

  void drop() {
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  bool is_head() const { return parser_.is_header_done() && parser_.get().method() == http::verb::head; }

  HttpServer::Response answer() const {
    const auto& request = parser_.get();
    if (checks_host_ && !names_this_host(request[http::field::host])) return {403, "ask for localhost\n"};
    const std::string_view target = request.target();
    return handler_({is_head() ? "GET" : std::string(request.method_string()),
                     std::string(target.substr(0, target.find('?')))});
  }

  void send(HttpServer::Response answer) {
    response_.result(answer.status);
    response_.keep_alive(false);
    response_.set(http::field::content_type, answer.type);
    response_.set(http::field::cache_control, "no-store");
    response_.set("X-Content-Type-Options", "nosniff");
    response_.set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
    response_.content_length(answer.body.size());
    if (!is_head()) response_.body() = std::move(answer.body);
    http::async_write(socket_, response_, [self = shared_from_this()](const error_code&, size_t) {});
  }

  Protocol::socket socket_;
  net::steady_timer deadline_;
  HttpServer::Handler handler_;
  bool checks_host_;
  boost::beast::flat_buffer buffer_;
  http::request_parser<http::empty_body> parser_;  // takes a header of up to 8 KiB, and no body
  http::response<http::string_body> response_;
};

}  // namespace

struct HttpServer::Listener : std::enable_shared_from_this<Listener> {
  Listener(EventLoop& loop, Handler its_handler)
      : acceptor(loop.context()), pause(loop.context()), handler(std::move(its_handler)) {}

  void listen_at(const Protocol::endpoint& endpoint) {
    acceptor.open(endpoint.protocol());
    acceptor.set_option(net::socket_base::reuse_address(true));
    // A Unix socket's file gets this mode as it is made.
    fchmod(acceptor.native_handle(), S_IRUSR | S_IWUSR);
    acceptor.bind(endpoint);
    acceptor.listen();
    accept();
  }

  void accept() {
    if (!acceptor.is_open()) return;
    acceptor.async_accept([self = shared_from_this()](const error_code& error, Protocol::socket socket) {
      if (error) return self->accept_later();
      self->serve(std::move(socket));
      self->accept();
    });
  }

  // With no descriptor left, trying again at once would spin.
  void accept_later() {
    pause.expires_after(kAcceptRetryDelay);
    pause.async_wait([self = shared_from_this()](const error_code&) { self->accept(); });
  }

  // The oldest makes way, so that clients which say nothing cannot shut out the rest.
  void serve(Protocol::socket socket) {
    clients.remove_if([](const std::weak_ptr<Client>& client) { return client.expired(); });
    if (clients.size() == kMostClients) {
      clients.front().lock()->drop();
      clients.pop_front();
    }
    const auto client = std::make_shared<Client>(std::move(socket), handler, is_on_loopback);
    clients.push_back(client);
    client->start();
  }

  net::basic_socket_acceptor<Protocol> acceptor;
  net::steady_timer pause;
  Handler handler;
  bool is_on_loopback = false;
  std::list<std::weak_ptr<Client>> clients;
};

HttpServer::HttpServer(EventLoop& loop, const params::Address& address, Handler handler)
    : listener_(std::make_shared<Listener>(loop, std::move(handler))) {
  try {
    const net::ip::tcp::endpoint endpoint =
        *net::ip::tcp::resolver(loop.context())
             .resolve(address.host, std::to_string(address.port), net::ip::resolver_base::numeric_service)
             .begin();
    listener_->is_on_loopback = endpoint.address().is_loopback();
    listener_->listen_at(endpoint);
  } catch (const boost::system::system_error& error) {
    fail(errors::kCannotListen, "cannot listen at {}: {}", address.text(), error.code().message());
  }
}

HttpServer::HttpServer(EventLoop& loop, const std::string& socket_name, Handler handler)
    : listener_(std::make_shared<Listener>(loop, std::move(handler))) {
  try {
    listener_->listen_at(net::local::stream_protocol::endpoint(socket_name));
  } catch (const boost::system::system_error& error) {
    fail(errors::kCannotListen, "cannot make the control socket: {}", error.code().message());
  }
}

HttpServer::~HttpServer() {
  error_code ignored;
  listener_->acceptor.close(ignored);
}

}  // namespace trailkeep::daemon
