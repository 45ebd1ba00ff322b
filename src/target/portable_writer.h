#pragma once

#include <soci/soci.h>

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "statement_cache.h"
#include "trailkeep/target/parameters.h"

namespace trailkeep::target {

// A value in one of the types that SOCI carries exactly. Its `std::tm` has no fraction and it has no decimal,
// so those go as text.
struct SociValue {
  struct Blob {
    std::string_view bytes;
  };

  // Bytes as a blob, whole numbers and floats as they are, and any other present value as its text.
  static SociValue of(const Value& value);

  std::variant<std::monostate, std::string, long long, double, Blob> data;  // the first is NULL
  // SQL around the placeholder, where the database would take the value for one of another type.
  std::string before;
  std::string after;
};

// Inserts, updates, deletes and truncates through SOCI's public API, one prepared statement for each row.
// This is all that a database needs in order to take rows.
//
// SOCI's vectors are not used. On most backends they are only a loop, they give one count for all rows, and
// in SOCI 4.0 a statement that is run again with them repeats its first batch.
class PortableWriter {
 public:
  // What differs from one database to the next.
  class Database {
   public:
    // One for each value, in a form that the database reads back exactly, or else a RowError.
    virtual std::vector<SociValue> to_soci(const Sql& sql, std::span<const Value> values) = 0;
    // Throws our error for SOCI's, whose text holds the values.
    [[noreturn]] virtual void raise(const soci::soci_error& error, Parameters parameters) = 0;

   protected:
    ~Database() = default;
  };

  // Both outlive it. The session need not be open yet.
  PortableWriter(soci::session& session, Database& database) : session_(session), database_(database) {}

  // These return the rows changed.
  uint64_t write(const Table& table, const RowWrite& row);
  uint64_t run_once(const Sql& sql, std::span<const Value> values);

  // Frees the prepared statements, which may take a round trip for each.
  void clear() { statements_.clear(); }

 private:
  struct Prepared {
    std::unique_ptr<soci::statement> statement;
    std::string casts;  // that its text has
  };

  uint64_t run(Prepared& prepared, const Sql& sql, std::span<const Value> values);
  std::unique_ptr<soci::statement> prepare(const Sql& sql, std::span<const SociValue> values);
  uint64_t execute(soci::statement& statement, std::span<const SociValue> values);

  soci::session& session_;
  Database& database_;
  StatementCache<Prepared> statements_;
  std::vector<Value> parameters_;
};

}  // namespace trailkeep::target
