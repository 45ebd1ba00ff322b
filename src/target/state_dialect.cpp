// Chooses the SQL of trailkeep's own tables and of managed history.

#include "state_dialect.h"

namespace trailkeep::target {

const StateDialect& state_dialect(const Target& target) {
  switch (target.dialect()) {
    case Dialect::PostgreSql: return postgres::state_sql();
    case Dialect::MySql: return mysql::state_sql();
    case Dialect::Sqlite: return sqlite::state_sql();
  }
  __builtin_unreachable();
}

const HistoryDialect& history_dialect(const Target& target) { return state_dialect(target); }

}  // namespace trailkeep::target
