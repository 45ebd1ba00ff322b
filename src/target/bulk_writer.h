#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "table.h"

namespace trailkeep::target {

// A quicker way to write rows, with the database's own client on the same connection. A database need not
// have one, and it may leave any row to the PortableWriter. Both must give the same rows and the same errors.
class BulkWriter {
 public:
  enum class Order {
    AsGiven,  // as for Target::write_in_order
    Any,      // as for Target::write_set
  };

  virtual ~BulkWriter() = default;

  // Writes some of the first rows, and says how many. If none, the first is written by the portable writer,
  // and the rest are offered again.
  virtual size_t write(std::span<const RowWrite> rows, Order order) = 0;
  // For Target::write: how many rows it changed. Nothing leaves it to the portable writer.
  virtual std::optional<uint64_t> write_one(const RowWrite& /*row*/) { return std::nullopt; }

 protected:
  // A writer is only given rows of tables that its connection has described.
  static const Table& table_of(const RowWrite& row) { return static_cast<const Table&>(*row.table); }
};

}  // namespace trailkeep::target
