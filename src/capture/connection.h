#pragma once

#include <libpq-fe.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "silence.h"
#include "trailkeep/base/error.h"
#include "trailkeep/params/extract_spec.h"
#include "trailkeep/trail/worker_control.h"

namespace trailkeep::capture {

using Row = std::vector<std::string>;  // NULL is empty

// The source has refused a statement.
class SourceError : public Error {
 public:
  SourceError(ErrorCode code, const std::string& message, std::string sqlstate)
      : Error(code, message), sqlstate_(std::move(sqlstate)) {}
  // Each is a SQLSTATE, or the start of one.
  bool is_any_of(std::initializer_list<std::string_view> states) const;

 private:
  std::string sqlstate_;
};

// A session at the source. Each wait ends with WorkerControl::Stopped when the group is told to stop, and
// with Error(Temporary) if the session goes silent.
class Connection {
 public:
  enum class Kind {
    First,  // a plain one, which makes sure that no pooler shares our sessions with other clients
    Plain,
    Replication,
    Probe,  // asks about another that is silent
  };

  Connection(const params::ExtractSpec& group, Kind kind, const trail::WorkerControl& worker);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  // The rows of the last statement. One that starts a COPY returns at once. `meanwhile` is called several
  // times a second until the answer comes.
  std::vector<Row> query(const std::string& sql, const std::function<void()>& meanwhile = {});
  // Nothing if it is refused with one of these SQLSTATEs, or their classes. Not inside a transaction.
  std::optional<std::vector<Row>> attempt(const std::string& sql,
                                          std::initializer_list<std::string_view> refusals);
  std::string value(const std::string& sql) { return query(sql).at(0).at(0); }
  std::string literal(std::string_view text) const;

  // The next message of a COPY, which the caller may overwrite until the next call. It is empty if none came
  // within the time, and there is none once the COPY has ended.
  std::optional<std::span<char>> receive(std::chrono::milliseconds limit);
  // In one packet.
  void send(std::initializer_list<std::string_view> messages);

  // Text comes as UTF-8 until this is called, or if the database has no encoding.
  void read_text_as_stored();
  const std::string& encoding() const { return encoding_; }
  bool has_encoding() const { return encoding_ != "SQL_ASCII"; }
  // The server's own, which a proxy does not announce.
  int process_id() const { return process_id_; }

  PGconn* handle() const { return handle_.get(); }

 private:
  bool await_input(std::chrono::milliseconds limit);
  std::vector<Row> collect_results(const std::function<void()>& meanwhile = {});
  [[noreturn]] void raise(const PGresult* result) const;

  const trail::WorkerControl& worker_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_{nullptr, PQfinish};
  std::unique_ptr<char, void (*)(void*)> message_{nullptr, PQfreemem};
  Silence silence_;
  std::string encoding_;
  int process_id_ = 0;
  bool is_streaming_ = false;
};

std::string quoted_identifier(std::string_view name);

}  // namespace trailkeep::capture
