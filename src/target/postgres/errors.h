#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>

#include "trailkeep/target/postgres_login.h"

namespace trailkeep::target::postgres {

template <auto Release>
struct ReleaseWith {
  void operator()(auto* handle) const { Release(handle); }
};
using Result = std::unique_ptr<PGresult, ReleaseWith<PQclear>>;

// Throws our error for a failed result. With no result, it is the connection that failed.
[[noreturn]] void raise_result(PGconn* connection, const PGresult* result);

// Reads what is left of a statement's results. Gives the first, or the failure if there is one.
Result last_word(PGconn* connection);

inline bool failed(const Result& result) {
  return !result || PQresultStatus(result.get()) == PGRES_FATAL_ERROR;
}

// The rows that a statement inserted, updated or deleted.
uint64_t changed_by(PGresult* result);

}  // namespace trailkeep::target::postgres
