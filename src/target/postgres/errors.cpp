// What a failed statement means. The server's messages may be in any language, so all is decided by the
// SQLSTATE and by the place in the server's source code that raised it.

#include "postgres/errors.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"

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

bool is_among(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](std::string_view start) { return text.starts_with(start); });
}

class ServerError {
 public:
  explicit ServerError(const PGresult* result)
      : result_(result),
        state_(field_of(result, PG_DIAG_SQLSTATE)),
        file_(field_of(result, PG_DIAG_SOURCE_FILE)),
        function_(field_of(result, PG_DIAG_SOURCE_FUNCTION)) {}

  bool may_pass() const {
    // Citus gives no SQLSTATE of its own to some ways of losing a worker.
    const bool is_from_worker =
        state_ == "XX000" && is_among(file_, {"remote_commands.c", "remote_transaction.c", "multi_copy.c",
                                              "adaptive_executor.c", "placement_connection.c"});
    // A routine has been replaced under a prepared query.
    const bool is_stale = function_ == "RevalidateCachedQuery";
    return is_stale || is_from_worker ||
           is_among(state_,
                    {"08", "40", "53", "57", "58", "55P03", "55006", "25006", "25P03", "25P04", "72"});
  }

  void throw_if_rows_fault() const {
    const auto fault = std::ranges::find_if(
        kRowFaults, [&](const RowFault& each) { return state_.starts_with(each.state); });
    if (fault == kRowFaults.end() || has_other_meaning()) return;
    std::string details;
    for (const auto& [code, noun] : {std::pair{PG_DIAG_TABLE_NAME, "table"},
                                     {PG_DIAG_COLUMN_NAME, "column"},
                                     {PG_DIAG_CONSTRAINT_NAME, "constraint"},
                                     {PG_DIAG_SQLSTATE, "SQLSTATE"}}) {
      if (has(code)) append_item(details, fmt::format("{} {}", noun, field_of(result_, code)));
    }
    throw RowError(fault->cause, fmt::format("{} ({})", fault->words, details), std::string(state_));
  }

  std::string text(Parameters parameters) const {
    return fmt::format(
        "PostgreSQL: {} (SQLSTATE {})",
        may_quote_value(parameters) ? "see the server's log" : field_of(result_, PG_DIAG_MESSAGE_PRIMARY),
        state_);
  }

 private:
  bool has(int code) const { return !field_of(result_, code).empty(); }

  // Some codes also stand for faults that every row would meet.
  bool has_other_meaning() const {
    if (state_ == "42501") return function_ != "ExecWithCheckOptions";
    // These types call a bad value a syntax error.
    if (state_ == "42601") {
      return has(PG_DIAG_STATEMENT_POSITION) || has(PG_DIAG_INTERNAL_POSITION) ||
             !is_among(file_, {"ts", "jsonpath", "hstore", "ltree", "ltxtquery", "cube", "seg"});
    }
    // A server that has run out of transaction ids gives this one too.
    if (state_ == "54000") {
      return !is_among(file_, {"nbt", "indextuple", "hio", "hash", "gin", "gist", "spg", "brin", "ts",
                               "to_ts", "json", "array", "varbit", "stringinfo"});
    }
    return state_ == "2200H";  // a sequence is used up
  }

  bool may_quote_value(Parameters parameters) const {
    // A routine may put anything in its message, under any code; so may a server that it has called.
    if (is_among(file_, {"pl_exec", "plpy", "plperl", "pltcl", "dblink", "connection.c"})) return true;
    if (state_.starts_with("XX")) return true;
    if (file_ == "aclchk.c" || is_among(state_, {"08", "25", "40", "53", "55", "57", "58", "72"}))
      return false;
    // There is a context inside a routine, which may have built its SQL from values. A position is in our
    // SQL.
    return has(PG_DIAG_CONTEXT) || (parameters == Parameters::Some && !has(PG_DIAG_STATEMENT_POSITION));
  }

  const PGresult* result_;
  std::string_view state_;
  std::string_view file_;
  std::string_view function_;
};

}  // namespace

std::string_view field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

std::string_view first_line(std::string_view text) { return trim(text.substr(0, text.find('\n'))); }

void raise_result(PGconn* connection, const PGresult* result, Parameters parameters) {
  if (field_of(result, PG_DIAG_SQLSTATE).empty()) {
    fail(errors::kTargetUnavailable, "the connection to PostgreSQL failed: {}",
         first_line(PQerrorMessage(connection)));
  }
  const ServerError error(result);
  if (PQstatus(connection) == CONNECTION_BAD || error.may_pass())
    throw Error(errors::kTargetUnavailable, error.text(parameters));
  error.throw_if_rows_fault();
  throw Error(errors::kStatementRefused, error.text(parameters));
}

Result last_word(PGconn* connection) {
  Result kept;
  while (Result next{PQgetResult(connection)}) {
    const ExecStatusType status = PQresultStatus(next.get());
    if (!kept || (failed(next) && !failed(kept))) kept = std::move(next);
    // libpq repeats these until the COPY ends.
    if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) break;
  }
  return kept;
}

uint64_t changed_by(PGresult* result) {
  if (result == nullptr || std::string_view(PQcmdStatus(result)).starts_with("SELECT")) return 0;
  return std::strtoull(PQcmdTuples(result), nullptr, 10);
}

}  // namespace trailkeep::target::postgres
