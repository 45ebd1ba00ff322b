#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>
#include <string_view>

#include "trailkeep/target/postgres_login.h"

namespace trailkeep::target::postgres {

template <auto Release>
struct ReleaseWith {
  void operator()(auto* handle) const { Release(handle); }
};
using Result = std::unique_ptr<PGresult, ReleaseWith<PQclear>>;
using Handle = std::unique_ptr<PGconn, ReleaseWith<PQfinish>>;

// Whether a statement was sent with values, which the server's message could quote.
enum class Parameters { None, Some };
inline Parameters parameters_of(size_t count) { return count == 0 ? Parameters::None : Parameters::Some; }

// Throws our error for a failed result. With no result, it is the connection that failed.
[[noreturn]] void raise_result(PGconn* connection, const PGresult* result,
                               Parameters parameters = Parameters::Some);

// Empty if the result has none.
std::string_view field_of(const PGresult* result, int code);
std::string_view first_line(std::string_view text);

// Reads what is left of a statement's results. Gives the first, or the failure if there is one.
Result last_word(PGconn* connection);

inline bool failed(const Result& result) {
  return !result || PQresultStatus(result.get()) == PGRES_FATAL_ERROR;
}

// The rows that a statement inserted, updated or deleted.
uint64_t changed_by(PGresult* result);

}  // namespace trailkeep::target::postgres
