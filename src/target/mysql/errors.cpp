#include "mysql/errors.h"

#include <errmsg.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>
#include <optional>

#include "sql.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::mysql {
namespace {

using Cause = RowError::Cause;

// MySQL's own numbers, which MariaDB's header lacks.
constexpr unsigned kQueryTimeout = 3024;
constexpr unsigned kInvalidJson = 3140;
constexpr unsigned kCheckViolated = 3819;
constexpr unsigned kCannotConvertString = 3854;
constexpr unsigned kImpossibleConversion = 3988;
constexpr unsigned kIdleTimeout = 4031;
// MariaDB gives this one, in the class of bad values, when an AUTO_INCREMENT column has no number left.
constexpr unsigned kCounterUsedUp = 167;

struct RowFault {
  Cause cause;
  std::string_view words;
};

bool is_client_error(unsigned number) { return number >= CR_MIN_ERROR && number <= CR_MAX_ERROR; }

bool is_passing_number(unsigned number) {
  switch (number) {
    case ER_LOCK_DEADLOCK:
    case ER_SERVER_SHUTDOWN:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_LOCK_TABLE_FULL:
    case ER_CHECKREAD:
    case ER_QUERY_INTERRUPTED:
    case ER_CONNECTION_KILLED:
    case ER_STATEMENT_TIMEOUT:
    case ER_DISK_FULL:
    case ER_RECORD_FILE_FULL:
    case ER_GET_ERRNO:
    case ER_ERROR_ON_WRITE:
    case ER_ERROR_DURING_COMMIT:
    case ER_OUTOFMEMORY:
    case ER_OUT_OF_RESOURCES:
    case ER_OPTION_PREVENTS_STATEMENT:
    case ER_READ_ONLY_MODE:
    case ER_TABLE_DEF_CHANGED:
    case ER_NEED_REPREPARE:
    case ER_USER_LIMIT_REACHED:
    case ER_MAX_PREPARED_STMT_COUNT_REACHED:
    case kQueryTimeout:
    case kIdleTimeout: return true;
    default: return is_client_error(number);
  }
}

// Messages that hold only names. Any other may quote a value.
bool names_no_value(unsigned number) {
  constexpr std::array kNumbers = {ER_NO_SUCH_TABLE,
                                   ER_BAD_DB_ERROR,
                                   ER_BAD_FIELD_ERROR,
                                   ER_NON_UNIQ_ERROR,
                                   ER_SP_DOES_NOT_EXIST,
                                   ER_SP_WRONG_NO_OF_ARGS,
                                   ER_WRONG_VALUE_COUNT_ON_ROW,
                                   ER_TABLEACCESS_DENIED_ERROR,
                                   ER_COLUMNACCESS_DENIED_ERROR,
                                   ER_DBACCESS_DENIED_ERROR,
                                   ER_PROCACCESS_DENIED_ERROR,
                                   ER_SPECIFIC_ACCESS_DENIED_ERROR,
                                   ER_NO_SUCH_USER,
                                   ER_VIEW_INVALID,
                                   ER_OPEN_AS_READONLY,
                                   ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION,
                                   ER_BINLOG_STMT_MODE_AND_ROW_ENGINE};
  return is_passing_number(number) || std::ranges::count(kNumbers, static_cast<int>(number)) > 0;
}

// Any error that is not listed here is not known to be the row's fault.
std::optional<RowFault> row_fault(const ServerError& error) {
  switch (error.number) {
    case ER_DUP_ENTRY:
    case ER_DUP_KEY:
    case ER_DUP_ENTRY_WITH_KEY_NAME: return {{Cause::Duplicate, "another row has this key"}};
    case ER_BAD_NULL_ERROR:
    case ER_WARN_NULL_TO_NOTNULL:
    case ER_NO_DEFAULT_FOR_FIELD: return {{Cause::NotNull, "NULL is not allowed"}};
    case ER_DATA_TOO_LONG: return {{Cause::TooLong, "a value is too long"}};
    case ER_TOO_BIG_ROWSIZE: return {{Cause::TooLong, "the row is too large for InnoDB"}};
    case ER_WARN_DATA_OUT_OF_RANGE:
    case ER_DATA_OUT_OF_RANGE: return {{Cause::Overflow, "a number is out of range"}};
    case ER_TRUNCATED_WRONG_VALUE_FOR_FIELD:
      // The session's lc_messages is forced. In another language this would only be a bad value.
      if (!error.message.starts_with("Incorrect string value")) break;
      [[fallthrough]];
    case ER_CANT_AGGREGATE_2COLLATIONS:
    case ER_INVALID_CHARACTER_STRING:
    case kCannotConvertString:
    case kImpossibleConversion: return {{Cause::BadCharacter, "a column's character set lacks a character"}};
    case ER_ROW_IS_REFERENCED_2:
    case ER_NO_REFERENCED_ROW_2: return {{Cause::Rejected, "a foreign key is violated"}};
    case ER_CONSTRAINT_FAILED:
    case kCheckViolated: return {{Cause::Rejected, "the row fails a check"}};
    case ER_NO_PARTITION_FOR_GIVEN_VALUE: return {{Cause::Rejected, "the row has no partition"}};
    case ER_SIGNAL_NOT_FOUND: return {{Cause::Rejected, "a routine finds no row"}};
    case kCounterUsedUp:
    case ER_NON_UNIQ_ERROR: return std::nullopt;
    default: break;
  }
  if (error.state.starts_with("22") || error.number == WARN_DATA_TRUNCATED || error.number == kInvalidJson ||
      error.number == ER_TRUNCATED_WRONG_VALUE_FOR_FIELD) {
    return {{Cause::BadValue, "a value is not valid for its type"}};
  }
  if (error.state.starts_with("23")) return {{Cause::Rejected, "the database refuses the row"}};
  if (error.state == "45000") return {{Cause::Rejected, "a trigger or routine refuses the row"}};
  return std::nullopt;
}

// The known name that the message quotes last, perhaps after its table's.
std::string_view last_quoted(std::string_view message, const std::set<std::string>& names) {
  std::string_view found;
  size_t last = 0;
  for (const std::string& name : names) {
    for (const std::string& form : {"'" + name + "'", "." + name + "'", "`" + name + "`"}) {
      const size_t at = message.rfind(form);
      if (at == std::string_view::npos || at < last) continue;
      last = at;
      found = name;
    }
  }
  return found;
}

}  // namespace

void raise_error(const ServerError& error, const KnownNames& names) {
  if (const std::optional<RowFault> fault = row_fault(error)) {
    const bool of_column = fault->cause != Cause::Duplicate && fault->cause != Cause::Rejected;
    const std::string_view name = last_quoted(error.message, of_column ? names.columns : names.constraints);
    const std::string subject =
        name.empty() ? "" : fmt::format("{} {}, ", of_column ? "column" : "constraint", name);
    throw RowError(fault->cause, fmt::format("{} ({}error {})", fault->words, subject, error.number),
                   std::to_string(error.number));
  }
  const bool temporary =
      is_passing_number(error.number) || error.state.starts_with("08") || error.state.starts_with("40");
  const bool has_values = error.parameters == Parameters::Some;
  std::string_view words = error.message;
  if (error.number == ER_XAER_RMFAIL) {
    words = "SQLEXEC must not commit, nor run DDL, which does";
  } else if (has_values && error.number == ER_PARSE_ERROR) {
    words = "the statement has a syntax error";
  } else if ((has_values || error.number == ER_SIGNAL_EXCEPTION) && !names_no_value(error.number)) {
    words = "the statement failed";
  }
  throw Error(temporary ? errors::kTargetUnavailable : errors::kStatementRefused,
              fmt::format("MySQL: {} (error {}, SQLSTATE {})", words, error.number, error.state),
              {.native = std::to_string(error.number)});
}

void raise_connect_failure(unsigned number, std::string_view message) {
  const auto passing = {ER_CON_COUNT_ERROR,    ER_SERVER_SHUTDOWN,  ER_TOO_MANY_USER_CONNECTIONS,
                        ER_USER_LIMIT_REACHED, ER_OUT_OF_RESOURCES, ER_CANT_CREATE_THREAD,
                        ER_UNKNOWN_COM_ERROR,  ER_CONNECTION_KILLED};
  // The client has one number for a refused certificate and for a connection that is lost in the handshake.
  const auto losses = {"eof", "reset", "Broken pipe", "timed out", "temporarily unavailable"};
  const bool tls_refused =
      number == CR_SSL_CONNECTION_ERROR &&
      std::ranges::none_of(losses, [&](const char* sign) { return contains(message, sign); });
  const bool temporary = (is_client_error(number) && !tls_refused && number != CR_AUTH_PLUGIN_CANNOT_LOAD) ||
                         std::find(passing.begin(), passing.end(), static_cast<int>(number)) != passing.end();
  fail(temporary ? errors::kTargetUnavailable : errors::kLoginRefused,
       "cannot connect to MySQL: {} (error {}){}", message, number,
       tls_refused ? "\n  to trust the server's CA, add ssl-ca=FILE to the URL; to connect unverified, "
                     "ssl-verify-server-cert=0"
                   : "");
}

}  // namespace trailkeep::target::mysql
