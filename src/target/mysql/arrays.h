#pragma once

#include <mysql.h>

#include <span>

#include "row_sql.h"

namespace trailkeep::target::mysql {

// The values of many rows, bound so that MariaDB runs one prepared statement for each of them in one round
// trip. Unlike LOAD DATA LOCAL, this turns no error into a warning.
class ParameterArrays {
 public:
  // Valid until the next call, and while the rows are.
  MYSQL_BIND* bind(const RowSql& statement, std::span<const RowWrite> rows);

 private:
  void bind_numbers(MYSQL_BIND& bind, const ColumnType& type, RowSql::Slot slot,
                    std::span<const RowWrite> rows);
  void bind_strings(MYSQL_BIND& bind, const ColumnType& type, RowSql::Slot slot,
                    std::span<const RowWrite> rows);

  Arena arena_;
  std::string text_;
};

// An upper bound.
size_t bytes_in_packet(const RowSql& statement, const RowWrite& row);

}  // namespace trailkeep::target::mysql
