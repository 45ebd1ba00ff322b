#pragma once

#include <functional>
#include <memory>
#include <string>

#include "event_loop.h"
#include "trailkeep/params/group_spec.h"

namespace trailkeep::daemon {

// Answers small HTTP requests on the loop's thread, one for each connection. It bounds the size of a request,
// the time that a client may take, and the number of clients.
class HttpServer {
 public:
  struct Request {
    std::string method;  // HEAD comes as GET
    std::string path;    // without a query
  };
  struct Response {
    unsigned status = 200;
    std::string body;
    std::string type = "text/plain; charset=utf-8";
  };
  using Handler = std::function<Response(const Request&)>;

  // Both throw Error if they cannot listen. On loopback, a request must name the host as `localhost` or by
  // address, so that no web page can read the answers through a name of its own.
  HttpServer(EventLoop& loop, const params::Address& address, Handler handler);
  // On a Unix socket that only this user can open.
  HttpServer(EventLoop& loop, const std::string& socket_name, Handler handler);
  ~HttpServer();

 private:
  struct Listener;
  std::shared_ptr<Listener> listener_;
};

}  // namespace trailkeep::daemon
