#pragma once

#include <soci/mysql/soci-mysql.h>

#include "mysql/errors.h"
#include "mysql/types.h"
#include "sql_target.h"
#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/quotes.h"

namespace trailkeep::target::mysql {

using ResultSet = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;
using NativeStatement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;

// The invisible key of a table that has no other, where the server demands one. MySQL itself uses this name.
inline constexpr std::string_view kGeneratedKey = "my_row_id";

bool has_float(MYSQL_RES* result);
// A cell as the text protocol gives it.
Value read_field(const MYSQL_FIELD& field, std::string_view text, Arena& arena);

// MySQL and MariaDB.
class MySqlTarget final : public SqlTarget {
 public:
  using SqlTarget::quote;

  MySqlTarget(std::string_view address, const Login& login);

  Dialect dialect() const override { return Dialect::MySql; }
  bool try_lock(std::string_view name) override;
  void cancel() override;

  TableName qualify(TableName name) const override;
  bool name_fits(std::string_view identifier) const override;
  std::string quote(std::string_view identifier) const override { return in_quotes(identifier, '`'); }
  void begin() override;
  std::vector<std::string> missing_grants_to_create(const TableName& name) override;
  std::vector<std::string> missing_grants(const TableSchema& table,
                                          std::span<const RowWrite::Kind> kinds) override;

  Findings inspect_server(std::string_view lock_name) override;
  void await_sync() override;
  void run_ddl(std::span<const std::string> statements) override;

  ColumnType storage_for(const ColumnType& wanted) const override { return storage_type(wanted); }
  std::vector<std::string> create_table_sql(const TableSchema& table) override;
  std::vector<std::string> change_type_sql(const TableSchema& table, const TargetColumn& column) override;

 private:
  class Script;

  // session.cpp
  void force_settings() final;
  std::vector<std::string> begin_sql() const override;
  std::vector<std::string> begin_ddl_sql() const override { return {"START TRANSACTION"}; }
  void commit_unless_altered() override;
  void abandon() override;
  std::string xa_id() const;
  std::vector<std::string> snapshot_sql() const override;

  // statements.cpp
  void prepare(Statement& statement, soci::details::statement_type type) override;
  void bind(Statement& statement, std::span<const Value> values) override;
  uint64_t rows_changed(Statement& statement) override;
  [[noreturn]] void raise(Statement& statement, const soci::soci_error& error) override;
  [[noreturn]] void raise_last_error(bool sql_holds_values);
  uint64_t stream(const Sql& sql, std::span<const Value> values, const RowVisitor& visit) override;
  std::string render(const Sql& sql, std::span<const Value> values) const;
  void check_packet(size_t bytes) const;
  // Reads the results that follow the current one. False if one is an error.
  bool skip_results();

  // floats.cpp
  // Whether a statement's result can have a FLOAT, of which the text protocol sends only six digits.
  bool may_give_floats(const Sql& sql, const std::string& text);
  uint64_t stream_in_binary(const std::string& text, const RowVisitor& visit);
  NativeStatement prepared(const std::string& text);
  void check_statement(MYSQL_STMT* statement, int status);

  // obstacles.cpp
  std::string account();
  bool is_denied(const std::string& sql);
  // With no table, on the whole server.
  bool has_privilege(std::string_view privilege, const TableName* table = nullptr);

  // bulk.cpp
  uint64_t write_row(const Table& table, const RowWrite& row) override;
  void write_rows(std::span<const RowWrite> rows) override;
  void write_unordered(std::span<const RowWrite> rows) override;
  void write_as_arrays(const RowSql& statement, std::span<const RowWrite> rows);
  // What a packet of several rows may hold.
  size_t bulk_bytes() const;

  // catalog.cpp
  void before_first_write(const Table& table) override;
  std::string fingerprint(const TableName& name) override;
  std::vector<TableName> list_tables(const TableName* name) override;
  std::unique_ptr<Table> read_table(const TableName& name) override;
  void read_columns(Table& table, const TableName& name);
  void read_keys(Table& table, const TableName& name);
  std::string definition_of(const TableName& name);
  std::string triggers_of(const TableName& name);

  // schema.cpp
  size_t most_columns() const override { return 1017; }
  std::string type_sql(const TableSchema& table, const TargetColumn& column) const override;
  bool may_relax_row_size();
  std::string exact_collation() const { return is_mariadb_ ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin"; }
  std::vector<Routine> read_routines(const TableName& name) override;
  void invoke(const Routine& chosen, std::span<const Value> arranged, const RowVisitor& visit) override;

  MYSQL* connection_ = nullptr;
  // Our own copy, because the client closes its descriptor when the connection fails.
  Descriptor socket_;
  bool is_mariadb_ = false;
  bool in_xa_ = false;
  bool suppress_triggers_;
  bool folds_table_names_ = false;
  size_t max_packet_bytes_ = 1 << 20;
  KnownNames known_names_;
  std::map<std::string, bool> gives_floats_;  // by statement
};

}  // namespace trailkeep::target::mysql
