// What a failed statement means. The server's messages may be in any language, so all is decided by the
// SQLSTATE and by the place in the server's source code that raised it.

#include <algorithm>
#include <array>

#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/target/postgres_connection.h"

namespace trailkeep::target::postgres {
namespace {

using Cause = RowError::Cause;

struct RowFault {
  std::string_view state;  // a SQLSTATE or the start of one
  Cause cause;
  std::string_view words;
};

// The first match counts. Any other error is not known to be the row's fault.
constexpr std::array<RowFault, 18> kRowFaults = {{
    {"23505", Cause::Duplicate, "another row has this key"},
    {"23502", Cause::NotNull, "NULL is not allowed"},
    {"23503", Cause::Rejected, "a foreign key is violated"},
    {"23514", Cause::Rejected, "the row fails a check or has no partition"},
    {"23", Cause::Rejected, "a constraint is violated"},
    {"22001", Cause::TooLong, "a value is too long"},
    {"54000", Cause::TooLong, "a value is too large for its row or an index"},
    {"22003", Cause::Overflow, "a number is out of range"},
    {"22021", Cause::BadCharacter, "a value is not valid text"},
    {"22P05", Cause::BadCharacter, "the database's encoding lacks a character"},
    {"22", Cause::BadValue, "a value is not valid for its type"},
    {"42601", Cause::BadValue, "a value is not valid for its type"},
    {"42501", Cause::Rejected, "row security refuses the row"},
    {"44000", Cause::Rejected, "the view's check option refuses the row"},
    {"P0001", Cause::Rejected, "a trigger or routine refuses the row"},
    {"P0002", Cause::Rejected, "a routine's query finds no row"},
    {"P0003", Cause::Rejected, "a routine's query finds several rows"},
    {"21000", Cause::Rejected, "a subquery finds several rows"},
}};

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](std::string_view start) { return text.starts_with(start); });
}

// Empty if the result has none.
std::string_view field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

// Some codes also stand for faults that every row would meet.
bool has_other_meaning(const ServerError& error) {
  if (error.state == "42501") return error.source_function != "ExecWithCheckOptions";
  // These types call a bad value a syntax error.
  if (error.state == "42601") {
    return error.has_position || error.has_inner_position ||
           !starts_with_any(error.source_file,
                            {"ts", "jsonpath", "hstore", "ltree", "ltxtquery", "cube", "seg"});
  }
  // A server that has run out of transaction ids gives this one too.
  if (error.state == "54000") {
    return !starts_with_any(error.source_file,
                            {"nbt", "indextuple", "hio", "hash", "gin", "gist", "spg", "brin", "ts", "to_ts",
                             "json", "array", "varbit", "stringinfo"});
  }
  return error.state == "2200H";  // a sequence is used up
}

void throw_if_rows_fault(const ServerError& error) {
  const auto fault =
      std::ranges::find_if(kRowFaults, [&](const RowFault& each) { return error.is_any_of({each.state}); });
  if (fault == kRowFaults.end() || has_other_meaning(error)) return;
  std::string details;
  for (const auto& [noun, name] : {std::pair{"table", &error.table},
                                   {"column", &error.column},
                                   {"constraint", &error.constraint},
                                   {"SQLSTATE", &error.state}}) {
    if (!name->empty()) append_item(details, fmt::format("{} {}", noun, *name));
  }
  throw RowError(fault->cause, fmt::format("{} ({})", fault->words, details), error.state);
}

bool may_quote_value(const ServerError& error, Parameters parameters) {
  // A routine may put anything in its message, under any code; so may a server that it has called.
  if (starts_with_any(error.source_file, {"pl_exec", "plpy", "plperl", "pltcl", "dblink", "connection.c"}))
    return true;
  if (error.is_any_of({"XX"})) return true;
  // Privileges, and the classes for connections, transactions, resources, locks and the system.
  if (error.source_file == "aclchk.c" || error.is_any_of({"08", "25", "40", "53", "55", "57", "58", "72"}))
    return false;
  // A routine may have built its SQL from values.
  return error.has_context || (parameters == Parameters::Some && !error.has_position);
}

}  // namespace

ServerError::ServerError(const PGresult* result)
    : state(field_of(result, PG_DIAG_SQLSTATE)),
      message(field_of(result, PG_DIAG_MESSAGE_PRIMARY)),
      hint(field_of(result, PG_DIAG_MESSAGE_HINT)),
      table(field_of(result, PG_DIAG_TABLE_NAME)),
      column(field_of(result, PG_DIAG_COLUMN_NAME)),
      constraint(field_of(result, PG_DIAG_CONSTRAINT_NAME)),
      source_file(field_of(result, PG_DIAG_SOURCE_FILE)),
      source_function(field_of(result, PG_DIAG_SOURCE_FUNCTION)),
      ends_session(field_of(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR"),
      has_context(!field_of(result, PG_DIAG_CONTEXT).empty()),
      has_position(!field_of(result, PG_DIAG_STATEMENT_POSITION).empty()),
      has_inner_position(!field_of(result, PG_DIAG_INTERNAL_POSITION).empty()) {}

bool ServerError::is_any_of(std::initializer_list<std::string_view> states) const {
  return starts_with_any(state, states);
}

bool ServerError::is_temporary() const {
  // Citus gives no SQLSTATE of its own to some ways of losing a worker.
  const bool is_from_worker =
      state == "XX000" &&
      starts_with_any(source_file, {"remote_commands.c", "remote_transaction.c", "multi_copy.c",
                                    "adaptive_executor.c", "placement_connection.c"});
  // A routine has been replaced under a prepared query.
  const bool is_stale = source_function == "RevalidateCachedQuery";
  // A lost connection, a deadlock, lack of resources, a shutdown, an I/O error; a lock, a standby, a timeout.
  return is_stale || is_from_worker ||
         is_any_of({"08", "40", "53", "57", "58", "55P03", "55006", "25006", "25P03", "25P04", "72"});
}

bool Refusal::is_any_of(std::initializer_list<std::string_view> states) const {
  return starts_with_any(native(), states);
}

void Connection::raise_refusal(const ServerError& error, Parameters parameters) const {
  const bool passes = error.is_temporary() || error.ends_session || PQstatus(handle_) == CONNECTION_BAD;
  if (!passes) throw_if_rows_fault(error);
  throw Refusal(
      passes ? peer_.unavailable : errors::kStatementRefused,
      fmt::format("PostgreSQL: {} (SQLSTATE {})",
                  may_quote_value(error, parameters) ? "see the server's log" : error.message, error.state),
      error.state);
}

}  // namespace trailkeep::target::postgres
