#pragma once

#include <libpq-fe.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trailkeep/params/feed_spec.h"
#include "trailkeep/trail/feed.h"

namespace trailkeep::capture {

using Row = std::vector<std::string>;  // NULL is empty

// A session at the source. Each wait ends with Feed::Stopped when the group is told to stop.
class Connection {
 public:
  enum class Kind { Plain, Replication };

  Connection(const params::GroupSpec& group, Kind kind, const trail::Feed& feed);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // The rows of the last statement. One that starts a COPY returns at once. `meanwhile` is called several
  // times a second until the answer comes.
  std::vector<Row> query(const std::string& sql, const std::function<void()>& meanwhile = {});
  std::string value(const std::string& sql) { return query(sql).at(0).at(0); }
  std::string literal(std::string_view text) const;

  // The next message of a COPY, which the caller may overwrite until the next call. It is empty if none came
  // within the time, and there is none once the COPY has ended.
  std::optional<std::span<char>> receive(std::chrono::milliseconds limit);
  void send(std::string_view message);

  PGconn* handle() const { return handle_.get(); }

 private:
  bool await_input(std::chrono::milliseconds limit);
  std::vector<Row> collect_results(const std::function<void()>& meanwhile = {});
  [[noreturn]] void raise(const PGresult* result) const;

  const trail::Feed& feed_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
  std::unique_ptr<char, void (*)(void*)> message_{nullptr, PQfreemem};
  bool is_streaming_ = false;
};

std::string quoted_identifier(std::string_view name);

}  // namespace trailkeep::capture
