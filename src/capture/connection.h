#pragma once

#include <optional>
#include <span>
#include <string>

#include "silence.h"
#include "trailkeep/params/extract_spec.h"
#include "trailkeep/target/postgres_connection.h"
#include "trailkeep/trail/worker_control.h"

namespace trailkeep::capture {

using Row = target::postgres::TextRow;
using SourceError = target::postgres::Refusal;

// A session at the source, with the settings that reading needs. Each wait ends with WorkerControl::Stopped
// when the group is told to stop, and with Error(Temporary) if the session goes silent.
class Connection final : public target::postgres::Connection {
 public:
  enum class Kind {
    First,  // a plain one, which makes sure that no pooler shares our sessions with other clients
    Plain,
    Replication,
    Probe,  // asks about another that is silent
  };

  Connection(const params::ExtractSpec& group, Kind kind, const trail::WorkerControl& worker);
  ~Connection() override;

  // As receive_copy(), and a message counts as progress.
  std::optional<std::span<char>> receive(std::chrono::milliseconds limit);
  // In one packet.
  void send(std::initializer_list<std::string_view> messages);

  // Text comes as UTF-8 until this is called, or if the database has no encoding.
  void read_text_as_stored();
  const std::string& encoding() const { return encoding_; }
  bool has_encoding() const { return encoding_ != "SQL_ASCII"; }
  // The server's own, which a proxy does not announce.
  int process_id() const { return process_id_; }

 private:
  bool await_input(std::chrono::milliseconds limit) override;
  [[noreturn]] void raise_refusal(const target::postgres::ServerError& error,
                                  target::Parameters parameters) const override;

  const trail::WorkerControl& worker_;
  Silence silence_;
  std::string encoding_;
  int process_id_ = 0;
};

std::string quoted_identifier(std::string_view name);

}  // namespace trailkeep::capture
