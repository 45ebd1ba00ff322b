// SQLite's bulk writer. It runs the portable writer's statements, but binds each value where it lies, with no
// copy and no allocation.

#include "sqlite/sqlite_target.h"

namespace trailkeep::target::sqlite {

class SqliteTarget::NativeWriter final : public BulkWriter {
 public:
  explicit NativeWriter(SqliteTarget& target) : target_(target) {}

  // It stops at a view, whose changes are counted in another way.
  size_t write(std::span<const RowWrite> rows, Order /*order*/) override {
    size_t count = 0;
    for (; count < rows.size() && !table_of(rows[count]).is_view; ++count) write_row(rows[count]);
    return count;
  }

 private:
  void write_row(const RowWrite& row) {
    auto& entry = statements_.get(table_of(row), row);
    if (!entry.handle) entry.handle = target_.prepare(entry.row.sql.text());
    sqlite3_stmt* statement = entry.handle.get();
    sqlite3_reset(statement);
    storer_.clear();
    for (size_t i = 0; i < entry.row.slots.size(); ++i) {
      const Value& value = entry.row.slots[i].of(row);
      if (storer_.bind(statement, static_cast<int>(i + 1), entry.row.sql.type(i), value) != SQLITE_OK)
        target_.raise_last_error(Parameters::Some);
    }
    target_.step(statement);
    if (finds_row(row.kind)) expect_rows(*row.table, 1, sqlite3_changes64(target_.connection_));
  }

  SqliteTarget& target_;
  StatementCache<NativeStatement> statements_;
  Storer storer_;
};

std::unique_ptr<BulkWriter> SqliteTarget::make_bulk_writer() { return std::make_unique<NativeWriter>(*this); }

}  // namespace trailkeep::target::sqlite
