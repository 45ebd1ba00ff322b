#pragma once

#include <libpq-fe.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/target/parameters.h"
#include "trailkeep/target/postgres_login.h"

namespace trailkeep::target::postgres {

template <auto Release>
struct ReleaseWith {
  void operator()(auto* handle) const { Release(handle); }
};
using Result = std::unique_ptr<PGresult, ReleaseWith<PQclear>>;
using Handle = std::unique_ptr<PGconn, ReleaseWith<PQfinish>>;

using TextRow = std::vector<std::string>;  // NULL is empty

// The fields of a failed result. Its message may be in any language, so only the others decide anything.
struct ServerError {
  // With no result, or one that libpq made up, there is no state: it is the connection that failed.
  explicit ServerError(const PGresult* result);

  // Each is a SQLSTATE, or the start of one.
  bool is_any_of(std::initializer_list<std::string_view> states) const;
  // Whether another try may succeed with nobody's help.
  bool is_temporary() const;

  std::string state;
  std::string message;
  std::string hint;
  std::string table;
  std::string column;
  std::string constraint;
  std::string source_file;  // of the server's own code
  std::string source_function;
  bool ends_session;
  bool has_context;         // it was raised inside a routine or a COPY
  bool has_position;        // in our SQL
  bool has_inner_position;  // in a routine's
};

// The server has refused a statement, and no row is to blame. native() is the SQLSTATE.
class Refusal : public Error {
 public:
  Refusal(ErrorCode code, const std::string& message, std::string sqlstate)
      : Error(code, message, {.native = std::move(sqlstate)}) {}
  // Each is a SQLSTATE, or the start of one.
  bool is_any_of(std::initializer_list<std::string_view> states) const;
};

// A libpq connection, to a target or a source. It refuses a release that is too old, and drops notices, which
// may hold row values.
class Connection {
 public:
  Connection(const std::string& conninfo, const Peer& peer);
  // One that somebody else has opened, and will close.
  Connection(PGconn* borrowed, const Peer& peer);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  virtual ~Connection() = default;

  PGconn* handle() const { return handle_; }

  // Runs statements that have no parameters, and gives the result of the last. One that starts a COPY to us
  // returns at once. `meanwhile` is called several times a second until the answer comes.
  Result ask(const std::string& sql, const std::function<void()>& meanwhile = {});
  std::vector<TextRow> query(const std::string& sql, const std::function<void()>& meanwhile = {});
  // Nothing if it is refused with one of these SQLSTATEs, or their classes. Not inside a transaction.
  std::optional<std::vector<TextRow>> attempt(const std::string& sql,
                                              std::initializer_list<std::string_view> refusals);
  std::string value(const std::string& sql) { return query(sql).at(0).at(0); }
  std::string literal(std::string_view text) const;

  // The next message of a COPY, which the caller may overwrite until the next call. It is empty if none came
  // within the time, and there is none once the COPY has ended.
  std::optional<std::span<char>> receive_copy(std::chrono::milliseconds limit);
  void send_copy(std::string_view bytes) const;

  // Asks the server to end the running statement. Any thread may call it, also after this object has gone.
  std::function<void()> canceller() const;

  [[noreturn]] void raise(const ServerError& error, Parameters parameters) const;
  [[noreturn]] void raise(const PGresult* result, Parameters parameters) const {
    raise(ServerError(result), parameters);
  }
  [[noreturn]] void raise_lost() const;

 protected:
  // The two halves of ask().
  void start(const std::string& sql) const;
  Result collect(const std::function<void()>& meanwhile = {});

  // False if nothing came within the time.
  virtual bool await_input(std::chrono::milliseconds limit);
  // Words an error that has a SQLSTATE. This one throws a RowError if a row is to blame, and leaves out a
  // message that may quote a value.
  [[noreturn]] virtual void raise_refusal(const ServerError& error, Parameters parameters) const;

  // Whether the last statement began a COPY in both directions, as replication does.
  bool is_streaming() const { return is_streaming_; }

 private:
  void set_up() const;

  Handle owned_;
  PGconn* handle_;
  Peer peer_;
  std::unique_ptr<char, ReleaseWith<PQfreemem>> copy_message_;
  bool is_streaming_ = false;
};

}  // namespace trailkeep::target::postgres
