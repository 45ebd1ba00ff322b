#pragma once

#include <soci/soci.h>

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "lease.h"
#include "routine.h"
#include "row_sql.h"
#include "silence_watch.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/quotes.h"

namespace trailkeep::target {

// A write that was not waited for has failed. It is no Error, so that the call which learns of it cannot take
// it for its own; write_together() throws `error`.
struct EarlierWriteFailed : std::exception {
  explicit EarlierWriteFailed(RowError its_error) : error(std::move(its_error)) {}
  RowError error;
};

// All that is the same on every database, on a SOCI session. A dialect fills in the hooks, and may take the
// native handle from the session for bulk work.
class SqlTarget : public Target {
 public:
  using Target::quote;

  // One more connection to a server, for statements that are answered at once.
  static std::unique_ptr<Target> connect_helper(Login login, std::string_view purpose);

  const ServerFacts& facts() const override { return facts_; }

  void set_up_session(std::span<const std::string> statements) override;
  void begin() override { start(begin_sql()); }
  void begin_snapshot() override { start(snapshot_sql()); }
  void commit() override;
  void rollback() override;
  void savepoint() override;
  void release_savepoint() override;
  void rollback_savepoint() override;

  TableName own_table(std::string_view name) const override;
  std::string quote(std::string_view identifier) const override { return in_quotes(identifier, '"'); }
  const TableSchema* describe(const TableName& name) override;

  void confirm(const TableSchema& table) override;

  std::vector<std::string> create_table_sql(const TableSchema& table) override;
  std::vector<std::string> add_column_sql(const TableSchema& table, const TargetColumn& column) override;
  void run_ddl(std::span<const std::string> statements) override;

  bool write(const RowWrite& row) override;
  void write_in_order(std::span<const RowWrite> rows) override;
  void write_set(std::span<const RowWrite> rows) override;
  void write_together(const std::function<void()>& work) override;
  void find_rows(const TableSchema& table, const ColumnList& key, std::span<const Value> key_values,
                 const RowVisitor& visit) override;
  uint64_t run(std::string_view sql, std::span<const Value> parameters = {},
               const RowVisitor& visit = {}) override;
  void call(const TableName& routine, std::span<const std::string> names, std::span<const Value> parameters,
            const RowVisitor& visit) override;

 protected:
  struct Statement {
    Statement(soci::session& session, RowSql text) : row(std::move(text)), handle(session) {}

    RowSql row;
    soci::statement handle;
    uint64_t last_use = 0;
  };

  using TableSet = std::set<const Table*>;

  explicit SqlTarget(const Login& login) : login_(login) {}

  // Statements. SOCI's own search for placeholders misreads comments and odd names, so these hooks put the
  // text and the values where its backend looks for them.
  virtual void prepare(Statement& statement, soci::details::statement_type type) = 0;
  virtual void bind(Statement& statement, std::span<const Value> values) = 0;
  virtual uint64_t rows_changed(Statement& statement) = 0;
  // Throws our error for SOCI's, whose text holds the values.
  [[noreturn]] virtual void raise(Statement& statement, const soci::soci_error& error) = 0;
  // Reads a result with the native client, because SOCI holds all of it in memory and rounds decimals.
  virtual uint64_t stream(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) = 0;

  virtual void force_settings() = 0;

  // Transactions.
  // A statement that begins a transaction, or concerns a savepoint. It may wait to go with the next.
  virtual void control(const std::string& sql) { command(sql); }
  // Waits for all that was sent without waiting.
  virtual void settle() {}
  virtual std::vector<std::string> begin_sql() const = 0;
  virtual std::vector<std::string> snapshot_sql() const = 0;
  virtual std::vector<std::string> begin_ddl_sql() const { return begin_sql(); }
  virtual void before_first_write(const Table& /*table*/) {}
  virtual void commit_unless_altered();
  virtual void abandon() { command("ROLLBACK"); }
  // After a failed statement, lets the catalog be read again.
  virtual void recover() {}

  // The catalog.
  // Only the table of this name, or with no name all of them. It may give more.
  virtual std::vector<TableName> list_tables(const TableName* name) = 0;
  // Those whose names differ from this one in case alone. It may give more.
  virtual std::vector<TableName> list_lookalikes(const TableName& /*name*/) { return list_tables(nullptr); }
  // Changes whenever something that describe() reports does.
  virtual std::string fingerprint(const TableName& name) = 0;
  // Fills in the columns, the keys and the dialect's SQL.
  virtual std::unique_ptr<Table> read_table(const TableName& name) = 0;
  virtual size_t most_columns() const = 0;
  // How DDL declares what storage_for() gave.
  virtual std::string type_sql(const TableSchema& table, const TargetColumn& column) const = 0;

  // Stored routines, where there are any. `arranged` has a value, or absent, for each parameter.
  virtual std::vector<Routine> read_routines(const TableName& /*name*/) { return {}; }
  virtual void invoke(const Routine& /*chosen*/, std::span<const Value> /*arranged*/,
                      const RowVisitor& /*visit*/) {}

  // Writes, for write(), write_in_order() and write_set(). By default each uses the one before it.
  virtual uint64_t write_row(const Table& table, const RowWrite& row);
  virtual void write_rows(std::span<const RowWrite> rows);
  virtual void write_unordered(std::span<const RowWrite> rows) { write_rows(rows); }

  void open(Statement& statement, soci::details::statement_type type);
  // One statement through SOCI.
  uint64_t command(std::string_view text) { return command(Sql(text), {}); }
  uint64_t command(const Sql& sql, std::span<const Value> values);

  // A small query through SOCI, with NULL as the empty string.
  template <size_t Columns>
  std::vector<std::array<std::string, Columns>> query(
      std::string_view sql, std::initializer_list<std::string_view> parameters = {}) {
    std::vector<std::array<std::string, Columns>> rows;
    std::array<std::string, Columns> row;
    fetch_each(sql, parameters, row, [&] { rows.push_back(row); });
    return rows;
  }
  // The first row's one column; empty if there is no row.
  std::string query_value(std::string_view sql, std::initializer_list<std::string_view> parameters = {});

  // The prepared statement for this row's shape. Either may be dropped by the next call of the second.
  Statement* cached_statement(const Table& table, const RowWrite& row);
  Statement& statement_for(const Table& table, const RowWrite& row);
  // False if a new shape would push out a statement that is still in use.
  bool has_room_for_statement();

  // A column's name and type, for DDL.
  std::string column_sql(const TableSchema& table, const TargetColumn& column) const;

  bool is_own(const TableName& name) const;
  const Table& table_of(const TableSchema& schema) const;
  // The same, and notes that the table's definition must be checked before the commit.
  const Table& touch(const TableSchema& schema) {
    return &schema == last_touched_ ? *last_touched_ : touch_other(schema);
  }
  const TableSet& touched() const { return touched_; }
  // Checks the tables of the call that is under way; for a commit, those of the transaction.
  void check_unaltered();
  [[noreturn]] static void fail_as_altered(const Table& table);

  // Runs `work`, unless the transaction has failed, and fails the transaction if it throws.
  void guarded(const std::function<void()>& work);
  // Empty if there is none.
  std::string innermost_savepoint() const;
  bool defers_constraints() const { return login_.defer_constraints; }
  bool runs_user_sql() const { return login_.runs_user_sql; }
  bool read_only() const { return login_.read_only; }
  // try_lock() on a server.
  bool try_leased_lock(const LockSql& sql, std::string_view name);

  // On a server, these go before and after the statements that set a connection up.
  void watch_set_up(int socket);
  void watch_statements(const SessionSql& sql);

  soci::session session_;
  ServerFacts facts_;
  SilenceWatch silence_;

 private:
  void start(const std::vector<std::string>& statements);
  void end_transaction();
  const Table& touch_other(const TableSchema& schema);

  // stream(), during whose visits the server is not to blame for silence.
  uint64_t stream_watched(const Sql& sql, std::span<const Value> values, const RowVisitor& visit);
  // True if there is a first row.
  bool execute(Statement& statement, std::span<const Value> values);
  void fetch_each(std::string_view sql, std::initializer_list<std::string_view> parameters,
                  std::span<std::string> row, const std::function<void()>& take);

  Login login_;
  int watched_socket_ = -1;
  std::map<std::string, std::unique_ptr<LeasedLock>> leased_locks_;
  bool in_transaction_ = false;
  bool failed_ = false;
  bool is_guarded_ = false;
  bool is_writing_together_ = false;
  size_t savepoints_ = 0;

  std::unordered_map<const TableSchema*, std::unique_ptr<Table>> tables_;
  std::map<TableName, std::vector<Routine>> routines_;
  TableSet touched_;   // by the transaction
  TableSet suspects_;  // by the call that is under way
  const Table* last_touched_ = nullptr;

  std::unordered_map<std::string, Statement> statements_;  // by shape
  uint64_t uses_ = 0;
  uint64_t full_until_use_ = 0;
  std::string shape_;
  std::vector<Value> parameters_;
};

}  // namespace trailkeep::target
