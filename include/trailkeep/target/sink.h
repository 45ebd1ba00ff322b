#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "trailkeep/value/row_write.h"

namespace trailkeep::target {

struct ServerFacts {
  std::string database;
  std::string version;
  std::string user;
  std::string host;
};

// One row of a query's result, valid during the call. Columns of a known family come as that family's kind
// of Value, exactly; the rest as Text. Return false to read no more.
using RowVisitor = std::function<bool(std::span<const std::string> names, std::span<const Value> row)>;

// What the applier's batches know of a database: describe a table, write rows, commit. It is one connection,
// used by one thread at a time.
//
// Failures throw: RowError if the data is at fault; Error(Temporary) if trying again may help (a lost
// connection, a deadlock, a full disk, a standby, a table altered since it was described), after which the
// connection is thrown away; Error(Config) if a person must act (a login, a privilege, bad SQL). No message
// holds a row value or a password. After a RowError only a rollback may follow.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual const ServerFacts& facts() const = 0;

  // Runs the user's statements outside a transaction, then forces again the settings that results depend on.
  virtual void set_up_session(std::span<const std::string> statements) = 0;

  // Fails if the connection is lost.
  virtual void ping() = 0;

  // Takes a lock that lasts as long as the connection. False if another connection has it.
  virtual bool try_lock(std::string_view name) = 0;
  // Makes the running statement fail soon. The one call that another thread may make.
  virtual void cancel() = 0;

  // Transactions. A commit that returns is as durable as a session can make it. The calls that begin a
  // transaction or concern a savepoint may leave it to the next call to find the connection lost.
  virtual void begin() = 0;
  virtual void commit() = 0;
  virtual void rollback() = 0;
  // A read-only transaction that sees one state of all tables.
  virtual void begin_snapshot() = 0;
  // Savepoints nest. Both of the last two end the innermost one.
  virtual void savepoint() = 0;
  virtual void release_savepoint() = 0;
  virtual void rollback_savepoint() = 0;

  // Names. A missing schema means `public` on PostgreSQL and the URL's database on MySQL; SQLite drops it.
  virtual TableName qualify(TableName name) const = 0;
  // Reads the catalog again: the table of exactly this name, or else the only one that differs in case
  // alone; null if there is none. The result lives as long as the connection.
  virtual const TableSchema* describe(const TableName& name) = 0;
  // Throws Error(Temporary) if the table has been altered since it was described.
  virtual void confirm(const TableSchema& table) = 0;

  // Writes, inside a transaction. A truncate can be rolled back too.
  // False if an update or delete finds no row. A row that it would leave unchanged counts as found.
  virtual bool write(const RowWrite& row) = 0;
  // The effect of write() on each in turn, as fast as the database allows. A row that is not found is a
  // RowError. An error need not say which row was at fault.
  virtual void write_in_order(std::span<const RowWrite> rows) = 0;
  // Likewise, for rows of one table, kind and RowKey, where the table has no side effects. Inserts keep their
  // order. Updates and deletes have distinct, unique, non-NULL keys that they do not change: any order will
  // do.
  virtual void write_set(std::span<const RowWrite> rows) = 0;

  // Calls `work`, in which write_in_order() and write_set() need not wait for the database. Their
  // failures may then come out of any later call, so `work` must not continue after one.
  virtual void write_together(const std::function<void()>& work) { work(); }

  // Visits the rows that have these key values (NULL matches NULL), in storage order, with all columns.
  // With no key columns, visits every row. The values can be written back unchanged.
  virtual void find_rows(const TableSchema& table, const ColumnList& key, std::span<const Value> key_values,
                         const RowVisitor& visit) = 0;

  // Visits those of the candidates that some row has as its key. They are given one after another, and hold
  // no NULL.
  virtual void find_keys(const TableSchema& table, const ColumnList& key, std::span<const Value> candidates,
                         const RowVisitor& visit) = 0;

  // Outside target/, these two are only for the user's own SQL.
  // Runs one statement with a `?` for each parameter; `?` in a literal, quoted name or comment is not one.
  // Results of any size are streamed, so `visit` must not use the connection. Returns the rows changed.
  virtual uint64_t run(std::string_view sql, std::span<const Value> parameters = {},
                       const RowVisitor& visit = {}) = 0;
  // Calls a stored procedure or function with parameters by name, and visits its OUT parameters or result
  // as one row. A function's single result is named return_value.
  virtual void call(const TableName& routine, std::span<const std::string> names,
                    std::span<const Value> parameters, const RowVisitor& visit) = 0;
};

}  // namespace trailkeep::target
