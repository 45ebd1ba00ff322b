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

// The first match counts.
constexpr std::array<RowFault, 13> kRowFaults = {{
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
    {"42501", Cause::Rejected, "row security refuses the row"},
    {"", Cause::Rejected, "the database refuses the row"},
}};

bool is_among(std::string_view state, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [state](std::string_view start) { return state.starts_with(start); });
}

std::string_view field_of(const PGresult* result, int code) {
  const char* text = PQresultErrorField(result, code);
  return text == nullptr ? "" : text;
}

std::string_view first_line(std::string_view text) { return trim(text.substr(0, text.find('\n'))); }

[[noreturn]] void raise_row_fault(const PGresult* result, std::string_view state) {
  const RowFault& fault = *std::find_if(kRowFaults.begin(), kRowFaults.end(), [state](const RowFault& each) {
    return state.starts_with(each.state);
  });
  std::string details;
  for (const auto& [code, noun] : {std::pair{PG_DIAG_TABLE_NAME, "table"},
                                   {PG_DIAG_COLUMN_NAME, "column"},
                                   {PG_DIAG_CONSTRAINT_NAME, "constraint"},
                                   {PG_DIAG_SQLSTATE, "SQLSTATE"}}) {
    if (!field_of(result, code).empty())
      append_item(details, fmt::format("{} {}", noun, field_of(result, code)));
  }
  throw RowError(fault.cause, fmt::format("{} ({})", fault.words, details), std::string(state));
}

// libpq tells the SQLSTATE of a failed login only in a verbose message, so this logs in once more.
bool login_needs_a_person(const std::string& conninfo) {
  const std::unique_ptr<PGconn, ReleaseWith<PQfinish>> attempt(PQconnectStart(conninfo.c_str()));
  PQsetErrorVerbosity(attempt.get(), PQERRORS_VERBOSE);
  PQreset(attempt.get());
  if (PQstatus(attempt.get()) == CONNECTION_OK) return false;
  const std::string_view message = PQerrorMessage(attempt.get());
  const auto signs = {":  28", ":  3D", ":  42", ":  22", ":  55000", "certificate", "SSL was required"};
  return std::any_of(signs.begin(), signs.end(),
                     [message](const char* sign) { return contains(message, sign); }) ||
         PQconnectionNeedsPassword(attempt.get()) != 0 || PQping(conninfo.c_str()) == PQPING_NO_ATTEMPT;
}

}  // namespace

void raise_result(PGconn* connection, const PGresult* result) {
  const std::string_view state = field_of(result, PG_DIAG_SQLSTATE);
  if (state.empty()) {
    fail(ExitCode::Temporary, "the connection to PostgreSQL failed: {}",
         first_line(PQerrorMessage(connection)));
  }
  const std::string_view origin = field_of(result, PG_DIAG_SOURCE_FUNCTION);
  // A routine may put anything in its message, under any code.
  const std::string_view words = origin == "exec_stmt_raise" || state.starts_with("XX")
                                     ? "see the server's log"
                                     : field_of(result, PG_DIAG_MESSAGE_PRIMARY);
  const auto report = [&](ExitCode code) { fail(code, "PostgreSQL: {} (SQLSTATE {})", words, state); };
  // Citus gives no SQLSTATE of its own to some ways of losing a worker.
  const bool is_from_worker =
      state == "XX000" && is_among(field_of(result, PG_DIAG_SOURCE_FILE),
                                   {"remote_commands.c", "remote_transaction.c", "multi_copy.c",
                                    "adaptive_executor.c", "placement_connection.c"});
  // A routine has been replaced under a prepared query.
  const bool is_stale = origin == "RevalidateCachedQuery";
  if (PQstatus(connection) == CONNECTION_BAD || is_stale || is_from_worker ||
      is_among(state, {"08", "40", "53", "57", "58", "55P03", "55006", "25006", "25P03", "25P04", "72"})) {
    report(ExitCode::Temporary);
  }
  // Some types, such as tsvector, call a bad value a syntax error, and quote it.
  const std::string_view context = field_of(result, PG_DIAG_CONTEXT);
  if (contains(context, "portal parameter $") ||
      (context.starts_with("COPY ") && contains(context, ", column "))) {
    raise_row_fault(result, state);
  }
  if (origin != "ExecWithCheckOptions" &&
      is_among(state, {"0A", "0L", "25", "26", "28", "2B", "2D", "34", "3B", "3D", "3F", "42", "55", "54011",
                       "F0", "HV", "XX"})) {
    report(ExitCode::Config);
  }
  raise_row_fault(result, state);
}

void raise_connect_failure(const std::string& conninfo, std::string_view message) {
  const bool silent = contains(message, "timeout expired") || contains(message, "Connection refused");
  const ExitCode code = !silent && login_needs_a_person(conninfo) ? ExitCode::Config : ExitCode::Temporary;
  // The first line is SOCI's own.
  fail(code, "cannot connect to PostgreSQL: {}", first_line(message.substr(message.find('\n') + 1)));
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
