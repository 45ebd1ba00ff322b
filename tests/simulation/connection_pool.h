#pragma once

#include "simulation/sqlite_file.h"
#include "trailkeep/target/target.h"

namespace trailkeep::test {

// Real connections, kept from one simulated connection to the next along with the tables that they have
// described. Reading the catalog again would take most of a run's time.
class ConnectionPool {
 public:
  explicit ConnectionPool(SqliteFile& database) : database_(database) {}

  // It is free again once its last user has let go of it, which must be outside a transaction.
  std::shared_ptr<target::Target> lend(const target::Login& login);

 private:
  SqliteFile& database_;
  std::vector<std::shared_ptr<target::Target>> connections_;
};

}  // namespace trailkeep::test
