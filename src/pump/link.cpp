#include "link.h"

#include <netinet/tcp.h>
#include <openssl/x509v3.h>

#include <atomic>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <list>
#include <thread>

#include "trailkeep/base/known_wait.h"
#include "trailkeep/base/log.h"

namespace trailkeep::pump {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

constexpr auto kHandshakeLimit = 10s;
constexpr auto kMessageLimit = 60s;
// With no byte going either way. A collector answers at once, and a pump asks every few seconds.
constexpr auto kSilenceLimit = 20s;
constexpr auto kStopCheckInterval = 200ms;
// Connections beyond one for each trail. When there are more, the oldest with no certificate yet makes way.
constexpr size_t kSpareConnections = 32;

asio::ssl::context tls_context(const params::TlsSpec& files) {
  if (files.certificate.empty())
    fail(errors::kParameters,
         "a pump needs certificates; name its .prm file under `prm:` in a YAML file that has `tls:`");
  asio::ssl::context context(asio::ssl::context::tlsv13);
  error_code error;
  const auto check = [&](const std::string& path) {
    if (error)
      fail(errors::kTls, "cannot use {} for TLS; is it there, readable, PEM, and of one pair? ({})", path,
           error.message());
  };
  context.set_password_callback([](size_t, auto) { return std::string(); });
  context.use_certificate_chain_file(files.certificate, error);
  check(files.certificate);
  context.use_private_key_file(files.key, asio::ssl::context::pem, error);
  check(files.key);
  context.load_verify_file(files.ca, error);
  check(files.ca);
  context.set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  SSL_CTX_set_num_tickets(context.native_handle(), 0);
  return context;
}

class TlsLink final : public Link {
 public:
  TlsLink(asio::ssl::context& context, const trail::WorkerControl& worker)
      : worker_(worker), stream_(io_, context) {}

  void connect(const params::Address& address) {
    const KnownWait resolving;
    is_client_ = true;
    error_code error;
    const auto endpoints = tcp::resolver(io_).resolve(address.host, std::to_string(address.port), error);
    if (error) fail(errors::kPeerUnavailable, "cannot find {}: {}", address.host, error.message());
    await("reach the collector", kHandshakeLimit,
          [&](auto done) { asio::async_connect(socket(), endpoints, done); });
    SSL_set1_host(stream_.native_handle(), address.host.c_str());
    try {
      shake_hands(asio::ssl::stream_base::client);
    } catch (const Error&) {
      const long result = SSL_get_verify_result(stream_.native_handle());
      if (result == X509_V_OK) throw;
      fail(errors::kTls, "the certificate of {} is refused: {}", address.text(),
           X509_verify_cert_error_string(result));
    }
  }

  void shake_hands(asio::ssl::stream_base::handshake_type side) {
    error_code ignored;
    socket().set_option(tcp::no_delay(true), ignored);
    await("agree on TLS", kHandshakeLimit, [&](auto done) { stream_.async_handshake(side, done); });
    is_trusted = true;
  }

  void write(std::string_view bytes) override {
    await("send", kMessageLimit, [&](auto done) { asio::async_write(stream_, asio::buffer(bytes), done); });
  }
  void read(std::span<char> into) override {
    await("receive", kMessageLimit,
          [&](auto done) { asio::async_read(stream_, asio::buffer(into.data(), into.size()), done); });
  }
  bool peer_is(const std::string& name) override {
    return X509_check_host(SSL_get0_peer_certificate(stream_.native_handle()), name.data(), name.size(),
                           X509_CHECK_FLAG_NO_WILDCARDS, nullptr) == 1;
  }
  void abort() override {
    is_aborted = true;
    io_.stop();
  }

  tcp::socket& socket() { return stream_.next_layer(); }

  std::atomic<bool> is_trusted = false;
  std::atomic<bool> is_aborted = false;

 private:
  bool is_collector_silent(std::chrono::steady_clock::duration waited) {
    tcp_info info{};
    socklen_t length = sizeof info;
    return is_client_ && waited >= kSilenceLimit &&
           getsockopt(socket().native_handle(), IPPROTO_TCP, TCP_INFO, &info, &length) == 0 &&
           std::chrono::milliseconds(std::min(info.tcpi_last_data_sent, info.tcpi_last_data_recv)) >=
               kSilenceLimit;
  }

  // After a failure the loop never runs again, so a handler that is left pending does no harm.
  template <typename Start>
  void await(std::string_view action, std::chrono::seconds limit, Start start) {
    std::optional<error_code> result;
    io_.restart();
    start([&result](error_code error, auto&&...) { result = error; });
    const KnownWait waiting;
    for (const auto began = worker_.clock().steady_now(); !result;) {
      worker_.check_stop();
      if (is_aborted) fail(errors::kPeerUnavailable, "a newer connection has taken its place");
      if (const auto waited = worker_.clock().steady_now() - began;
          waited > limit || is_collector_silent(waited))
        fail(errors::kPeerUnavailable, "cannot {}: no answer", action);
      io_.run_for(kStopCheckInterval);
    }
    if (*result) fail(errors::kPeerUnavailable, "cannot {}: {}", action, result->message());
  }

  const trail::WorkerControl& worker_;
  bool is_client_ = false;
  asio::io_context io_{1};
  asio::ssl::stream<tcp::socket> stream_;
};

// One connection to the collector, with its thread.
class Visit {
 public:
  Visit(asio::ssl::context& context, const trail::WorkerControl& worker) : link(context, worker) {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() { link.abort(); }

  void start(const std::function<void(Link&)>& serve) {
    thread_ = std::jthread([this, &serve] {
      KnownWait::ignore_this_thread();
      error_code ignored;
      const std::string peer = link.socket().remote_endpoint(ignored).address().to_string();
      try {
        link.shake_hands(asio::ssl::stream_base::server);
        serve(link);
      } catch (const trail::WorkerControl::Stopped&) {
        log::debug("closing the connection from {}", peer);
      } catch (const std::exception& error) {
        log::warn("the connection from {} has ended: {}", peer, error.what());
      }
      link.socket().close(ignored);
      is_over = true;
    });
  }

  TlsLink link;
  std::atomic<bool> is_over = false;

 private:
  std::jthread thread_;
};

tcp::acceptor listen_at(asio::io_context& io, const params::Address& address) try {
  return {io, tcp::resolver(io).resolve(address.host, std::to_string(address.port))->endpoint()};
} catch (const boost::system::system_error& error) {
  fail(error.code() == asio::error::address_in_use ? errors::kAddressInUse : errors::kCannotListen,
       "cannot listen at {}: {}", address.text(), error.code().message());
}

}  // namespace

void check_certificates(const params::TlsSpec& tls) { tls_context(tls); }

std::unique_ptr<Link> connect_to_collector(const params::Address& collector, const params::TlsSpec& tls,
                                           const trail::WorkerControl& worker) {
  // The connection counts a reference to what it needs of the context.
  asio::ssl::context context = tls_context(tls);
  auto link = std::make_unique<TlsLink>(context, worker);
  link->connect(collector);
  return link;
}

void serve_pumps(const params::CollectorSpec& spec, trail::WorkerControl& worker,
                 const std::function<void(Link&)>& serve, const std::function<void()>& tick) {
  asio::ssl::context context = tls_context(spec.tls);
  asio::io_context io(1);
  tcp::acceptor acceptor = listen_at(io, spec.listen);
  log::info("listening at {}", spec.listen.text());
  worker.update([](trail::WorkerControl::Facts& facts) { facts.is_connected = true; });
  for (std::list<std::unique_ptr<Visit>> visits;;) {
    auto visit = std::make_unique<Visit>(context, worker);
    std::optional<error_code> result;
    acceptor.async_accept(visit->link.socket(), [&result](error_code error) { result = error; });
    for (io.restart(); !result; io.run_for(kStopCheckInterval)) {
      worker.check_stop();
      tick();
      visits.remove_if([](const auto& each) { return each->is_over.load(); });
    }
    if (*result) {
      worker.pause(kStopCheckInterval);
      continue;
    }
    if (visits.size() >= spec.inboxes.size() + kSpareConnections) {
      const auto untrusted =
          std::ranges::find_if(visits, [](const auto& each) { return !each->link.is_trusted; });
      if (untrusted == visits.end()) continue;
      visits.erase(untrusted);
    }
    visits.emplace_back(std::move(visit))->start(serve);
  }
}

}  // namespace trailkeep::pump
