#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trailkeep/value/row_write.h"

namespace trailkeep::target {

enum class Dialect { PostgreSql, Sqlite, MySql };

struct Login {
  std::string url;  // postgresql://…, sqlite:PATH or mysql://…
  // These fill in what the URL leaves out.
  std::string user;
  std::string password;
  std::string application;  // shown in the server's list of sessions
  bool suppress_triggers = true;
  bool defer_constraints = false;  // foreign keys are checked at the commit
  // The user's own statements will run inside transactions, and must fail if they would commit one.
  bool runs_user_sql = false;
  // Creates nothing, not even a SQLite file, and refuses writes.
  bool read_only = false;
  // Off, every row goes through SOCI. TRAILKEEP_BULK_WRITERS=off in the environment does the same.
  bool uses_bulk_writers = true;
};

struct ServerFacts {
  std::string database;
  std::string version;
  std::string user;
  std::string host;
};

// What a writer would run into. Each line says what to do about it.
struct Findings {
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
};

// A snapshot comes table by table, so a child's rows may come before their parent's.
enum class RowOrder { AsAtSource, TableByTable };

// One row of a query's result, valid during the call. Columns of a known family come as that family's kind
// of Value, exactly; the rest as Text. Return false to read no more.
using RowVisitor = std::function<bool(std::span<const std::string> names, std::span<const Value> row)>;

// One connection to a database, used by one thread at a time. This is the seam for the target.
//
// Failures throw: RowError if the data is at fault; Error(Temporary) if trying again may help (a lost
// connection, a deadlock, a full disk, a standby, a table altered since it was described), after which the
// connection is thrown away; Error(Config) if a person must act (a login, a privilege, bad SQL). No message
// holds a row value or a password. After a RowError only a rollback may follow.
class Target {
 public:
  virtual ~Target() = default;

  virtual Dialect dialect() const = 0;
  virtual const ServerFacts& facts() const = 0;

  // Runs the user's statements outside a transaction, then forces again the settings that results depend on.
  virtual void set_up_session(std::span<const std::string> statements) = 0;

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
  // Where trailkeep keeps a table of its own: trailkeep.NAME on PostgreSQL, trailkeep_NAME elsewhere.
  virtual TableName own_table(std::string_view name) const = 0;
  virtual bool name_fits(std::string_view identifier) const = 0;
  virtual std::string quote(std::string_view identifier) const = 0;
  std::string quote(const TableName& table) const {
    return table.schema.empty() ? quote(table.name) : quote(table.schema) + "." + quote(table.name);
  }

  // Reads the catalog again: the table of exactly this name, or else the only one that differs in case
  // alone; null if there is none. The result lives as long as the connection.
  virtual const TableSchema* describe(const TableName& name) = 0;
  // Other names under which rows of this table can be written: partitions, parents, and views of them. Empty
  // where the database has none, or does not say.
  virtual std::vector<TableName> aliases_of(const TableName& /*table*/) { return {}; }
  // Throws Error(Temporary) if the table has been altered since it was described.
  virtual void confirm(const TableSchema& table) = 0;
  // The GRANT statements that this user lacks for these kinds of write.
  virtual std::vector<std::string> missing_grants(const TableSchema& table,
                                                  std::span<const RowWrite::Kind> kinds) = 0;

  // The same, for creating a table of this name, or altering it if it exists, and writing to it.
  virtual std::vector<std::string> missing_grants_to_create(const TableName& name) = 0;

  // What would keep a writer from taking this lock or from committing, in the server or in this account.
  virtual Findings inspect_server(std::string_view lock_name) = 0;
  // What would refuse these kinds of write, other than a missing grant or the table's `refusal`.
  virtual Findings inspect_writes(const TableSchema& /*table*/, std::span<const RowWrite::Kind> /*kinds*/,
                                  RowOrder /*order*/) {
    return {};
  }
  // Where the server syncs commits with a delay, waits until all that this connection has read is on disk.
  // Throws errors::kPurgeHeld if the server never syncs.
  virtual void await_sync() {}

  // The narrowest type here that holds every value of `wanted` and compares exactly, as describe() would
  // report it. Where there is none, text stands in for a number, and a time keeps what digits it can.
  virtual ColumnType storage_for(const ColumnType& wanted) const = 0;
  // DDL, from each column's name, type (through storage_for) and not_null, and the primary key. The first
  // makes the schema too if it is missing. Run them outside a transaction, with run_ddl.
  virtual std::vector<std::string> create_table_sql(const TableSchema& table) = 0;
  virtual std::vector<std::string> add_column_sql(const TableSchema& table, const TargetColumn& column) = 0;
  virtual std::vector<std::string> change_type_sql(const TableSchema& table, const TargetColumn& column) = 0;
  // All or nothing, where the database can.
  virtual void run_ddl(std::span<const std::string> statements) = 0;

  // Writes, inside a transaction. A truncate can be rolled back too.
  // False if an update or delete finds no row. A row that it would leave unchanged counts as found.
  virtual bool write(const RowWrite& row) = 0;
  // The effect of write() on each in turn, as fast as the database allows. A row that is not found is a
  // RowError. An error need not say which row was at fault.
  virtual void write_in_order(std::span<const RowWrite> rows) = 0;
  // Likewise, for rows of one table, kind and RowKey, where the table does not interact. Inserts keep their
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

  // Runs one statement with a `?` for each parameter; `?` in a literal, quoted name or comment is not one.
  // Results of any size are streamed, so `visit` must not use the connection. Returns the rows changed.
  virtual uint64_t run(std::string_view sql, std::span<const Value> parameters = {},
                       const RowVisitor& visit = {}) = 0;
  // Calls a stored procedure or function with parameters by name, and visits its OUT parameters or result
  // as one row. A function's single result is named return_value.
  virtual void call(const TableName& routine, std::span<const std::string> names,
                    std::span<const Value> parameters, const RowVisitor& visit) = 0;
};

std::unique_ptr<Target> connect(const Login& login);

}  // namespace trailkeep::target
