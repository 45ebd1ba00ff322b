#pragma once

#include <functional>

#include "trailkeep/base/error.h"
#include "trailkeep/target/target.h"

namespace trailkeep::test {

// A real target whose connection can be lost around a commit.
class FaultyTarget final : public target::Target {
 public:
  enum class Fault { None, LostBeforeCommit, ReplyLost };

  FaultyTarget(std::unique_ptr<Target> real, std::function<Fault()> next_fault)
      : real_(std::move(real)), next_fault_(std::move(next_fault)) {}

  void commit() override {
    const Fault fault = next_fault_();
    if (fault != Fault::LostBeforeCommit) real_->commit();
    if (fault != Fault::None) fail(ExitCode::Temporary, "the connection was lost");
  }

  target::Dialect dialect() const override { return real_->dialect(); }
  const target::ServerFacts& facts() const override { return real_->facts(); }
  // As after a lost session, two writers can be at work.
  bool try_lock(std::string_view /*name*/) override { return true; }
  void set_up_session(std::span<const std::string> statements) override { real_->set_up_session(statements); }
  std::vector<std::string> missing_grants_to_create(const TableName& name) override {
    return real_->missing_grants_to_create(name);
  }
  void cancel() override { real_->cancel(); }
  void begin() override { real_->begin(); }
  void rollback() override { real_->rollback(); }
  void begin_snapshot() override { real_->begin_snapshot(); }
  void savepoint() override { real_->savepoint(); }
  void release_savepoint() override { real_->release_savepoint(); }
  void rollback_savepoint() override { real_->rollback_savepoint(); }
  TableName qualify(TableName name) const override { return real_->qualify(std::move(name)); }
  TableName own_table(std::string_view name) const override { return real_->own_table(name); }
  bool name_fits(std::string_view identifier) const override { return real_->name_fits(identifier); }
  std::string quote(std::string_view identifier) const override { return real_->quote(identifier); }
  const TableSchema* describe(const TableName& name) override { return real_->describe(name); }
  std::vector<std::string> missing_grants(const TableSchema& table,
                                          std::span<const RowWrite::Kind> kinds) override {
    return real_->missing_grants(table, kinds);
  }
  ColumnType storage_for(const ColumnType& wanted) const override { return real_->storage_for(wanted); }
  std::vector<std::string> create_table_sql(const TableSchema& table) override {
    return real_->create_table_sql(table);
  }
  std::vector<std::string> add_column_sql(const TableSchema& table, const TargetColumn& column) override {
    return real_->add_column_sql(table, column);
  }
  std::vector<std::string> change_type_sql(const TableSchema& table, const TargetColumn& column) override {
    return real_->change_type_sql(table, column);
  }
  void run_ddl(std::span<const std::string> statements) override { real_->run_ddl(statements); }
  bool write(const RowWrite& row) override { return real_->write(row); }
  void write_in_order(std::span<const RowWrite> rows) override { real_->write_in_order(rows); }
  void write_set(std::span<const RowWrite> rows) override { real_->write_set(rows); }
  void find_rows(const TableSchema& table, const ColumnList& key, std::span<const Value> key_values,
                 const target::RowVisitor& visit) override {
    real_->find_rows(table, key, key_values, visit);
  }
  uint64_t run(std::string_view sql, std::span<const Value> parameters,
               const target::RowVisitor& visit) override {
    return real_->run(sql, parameters, visit);
  }
  void call(const TableName& routine, std::span<const std::string> names, std::span<const Value> parameters,
            const target::RowVisitor& visit) override {
    real_->call(routine, names, parameters, visit);
  }

 private:
  std::unique_ptr<Target> real_;
  std::function<Fault()> next_fault_;
};

}  // namespace trailkeep::test
