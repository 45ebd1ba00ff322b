#pragma once

#include <cstdint>
#include <string_view>

#include "trailkeep/target/postgres_connection.h"

// For code that reads libpq's results itself.
namespace trailkeep::target::postgres {

std::string_view first_line(std::string_view text);

// Reads what is left of a statement's results. Gives the first, or the failure if there is one.
Result last_word(PGconn* connection);

inline bool failed(const Result& result) {
  return !result || PQresultStatus(result.get()) == PGRES_FATAL_ERROR;
}

// The rows that a statement inserted, updated or deleted.
uint64_t changed_by(PGresult* result);

}  // namespace trailkeep::target::postgres
