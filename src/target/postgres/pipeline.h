#pragma once

#include <span>
#include <vector>

#include "postgres/errors.h"
#include "trailkeep/value/table_schema.h"
#include "trailkeep/value/value.h"

namespace trailkeep::target::postgres {

// Values as libpq takes them in text.
class TextParameters {
 public:
  // Valid until the next call.
  const char* const* of(std::span<const Value> values);

 private:
  std::string texts_;
  std::vector<size_t> starts_;
  std::vector<const char*> pointers_;
};

// Sends statements without waiting for their results. Nothing else may use the connection between a send and
// the next finish().
class Pipeline {
 public:
  // How many rows of which table a statement must find; no table if any number will do.
  struct Expectation {
    const TableSchema* table = nullptr;
    uint64_t rows = 0;
  };

  explicit Pipeline(PGconn* connection) : connection_(connection) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { collect(); }

  void send_prepared(const std::string& name, std::span<const Value> values, Expectation expectation);
  void send_binary(const std::string& sql, std::span<const std::string_view> parameters,
                   Expectation expectation);
  // Waits for all results, and throws for the first statement that failed.
  void finish();

 private:
  struct Fault {
    Result result;
    Expectation expectation;
  };

  void sent(int status, Expectation expectation);
  std::optional<Fault> collect();

  PGconn* connection_;
  std::vector<Expectation> awaited_;
  TextParameters parameters_;
};

}  // namespace trailkeep::target::postgres
