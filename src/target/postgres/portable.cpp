// What the portable writer needs of PostgreSQL.

#include <libpq-events.h>

#include "postgres/postgres_target.h"

namespace trailkeep::target::postgres {
namespace {

// SOCI's exception has only the SQLSTATE, but libpq shows each result to this as it is made.
int keep_server_error(PGEventId event, void* details, void* destination) noexcept {
  if (event != PGEVT_RESULTCREATE) return 1;
  const PGresult* result = static_cast<const PGEventResultCreate*>(details)->result;
  if (PQresultStatus(result) == PGRES_FATAL_ERROR)
    *static_cast<ServerError*>(destination) = ServerError(result);
  return 1;
}

}  // namespace

// The server gives each parameter its column's type, and reads the text as that.
std::vector<SociValue> PostgresTarget::to_soci(const Sql& /*sql*/, std::span<const Value> values) {
  std::vector<SociValue> converted(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].is_present()) append_input(converted[i].data.emplace<std::string>(), values[i]);
  }
  return converted;
}

void PostgresTarget::raise(const soci::soci_error& /*error*/, Parameters parameters) {
  connection_.raise(*last_error_, parameters);
}

uint64_t PostgresTarget::write_row(const Table& table, const RowWrite& row) {
  // Not sooner, since it costs every later result two allocations.
  const bool is_first = !last_error_;
  ServerError& error = last_error_.emplace(nullptr);
  if (is_first) PQregisterEventProc(connection_.handle(), keep_server_error, "trailkeep", &error);
  uint64_t changed = 0;
  in_role_for(pipeline_, static_cast<const PostgresTable&>(table), [&] {
    pipeline_.finish();
    changed = SqlTarget::write_row(table, row);
  });
  return changed;
}

}  // namespace trailkeep::target::postgres
