// Transactions and savepoints, and the check that no table was altered under them.

#include "sql_target.h"

namespace trailkeep::target {
namespace {

// Keeps a flag set for as long as it lives.
class Raised {
 public:
  explicit Raised(bool& flag) : flag_(flag) { flag_ = true; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() { flag_ = false; }

 private:
  bool& flag_;
};

}  // namespace

void SqlTarget::set_up_session(std::span<const std::string> statements) {
  for (const std::string& statement : statements)
    run(statement, {}, [](auto /*names*/, auto /*row*/) { return true; });
  if (!statements.empty()) force_settings();
}

void SqlTarget::start(const std::vector<std::string>& statements) {
  if (in_transaction_) fail(errors::kBug, "a transaction is already open");
  for (const std::string& statement : statements) control(statement);
  in_transaction_ = true;
}

void SqlTarget::end_transaction() {
  in_transaction_ = false;
  failed_ = false;
  savepoints_ = 0;
  touched_.clear();
}

void SqlTarget::commit() {
  if (!in_transaction_) fail(errors::kBug, "there is no transaction to commit");
  guarded([this] {
    to_revalidate_ = touched_;
    commit_unless_altered();
  });
  end_transaction();
}

// Our writes hold locks that keep DDL out, so a table that is as described now was so for all of them.
void SqlTarget::commit_unless_altered() {
  check_unaltered();
  command("COMMIT");
}

void SqlTarget::rollback() {
  end_transaction();
  abandon();
}

std::string SqlTarget::innermost_savepoint() const {
  return savepoints_ == 0 ? "" : fmt::format("SAVEPOINT trailkeep_{}", savepoints_);
}

void SqlTarget::savepoint() {
  guarded([this] {
    ++savepoints_;
    control(innermost_savepoint());
  });
}

void SqlTarget::release_savepoint() {
  guarded([this] { control("RELEASE " + innermost_savepoint()); });
  --savepoints_;
}

void SqlTarget::rollback_savepoint() {
  failed_ = true;
  control("ROLLBACK TO " + innermost_savepoint());
  failed_ = false;
  release_savepoint();
}

bool SqlTarget::try_leased_lock(const LockSql& sql, std::string_view name) {
  std::unique_ptr<LeasedLock>& lock = leased_locks_[std::string(name)];
  if (!lock) lock = LeasedLock::take(*this, login_, sql, name);
  return lock != nullptr;
}

void SqlTarget::guarded(const std::function<void()>& work) {
  if (failed_) fail(errors::kBug, "the transaction has failed and can only be rolled back");
  if (is_guarded_) return work();
  const SilenceWatch::Wait waiting(silence_);
  to_revalidate_.clear();
  last_touched_ = nullptr;
  try {
    const Raised raised(is_guarded_);
    work();
  } catch (const Error& error) {
    failed_ = in_transaction_;
    // A row must not take the blame for a table that was altered under us.
    if (!error.is_temporary() && !to_revalidate_.empty()) {
      recover();
      check_unaltered();
    }
    throw;
  } catch (...) {
    failed_ = in_transaction_;
    throw;
  }
}

void SqlTarget::write_together(const std::function<void()>& work) {
  if (is_writing_together_) return work();
  guarded([&] {
    const Raised raised(is_writing_together_);
    try {
      try {
        work();
      } catch (const Error&) {
        settle();  // an earlier fault comes first
        throw;
      }
      settle();
    } catch (const EarlierWriteFailed& failure) {
      throw failure.error;
    }
  });
}

const Table& SqlTarget::table_of(const TableSchema& schema) const {
  const auto found = tables_.find(&schema);
  if (found == tables_.end())
    fail(errors::kBug, "{} was not described on this connection", schema.name.text());
  return *found->second;
}

const Table& SqlTarget::touch_other(const TableSchema& schema) {
  const Table& table = table_of(schema);
  if (read_only())
    fail(errors::kReadOnly, "cannot write to {}: the connection is read-only", table.name.text());
  if (!in_transaction_) fail(errors::kBug, "a write to {} lies outside a transaction", table.name.text());
  // Most commits write a seal, and nobody else alters our own tables: that check is not worth its time.
  if (!table.is_own && !touched_.contains(&table)) {
    before_first_write(table);
    touched_.insert(&table);
  }
  to_revalidate_.insert(&table);
  last_touched_ = &table;
  return table;
}

void SqlTarget::confirm(const TableSchema& schema) {
  const Table& table = table_of(schema);
  guarded([&] {
    if (fingerprint(table.name) != table.fingerprint) fail_as_altered(table);
  });
}

void SqlTarget::check_unaltered() {
  for (const Table* table : to_revalidate_) {
    if (fingerprint(table->name) != table->fingerprint) fail_as_altered(*table);
  }
}

void SqlTarget::fail_as_altered(const Table& table) {
  fail(errors::kTableAltered, "{} has been altered since its definition was read", table.name.text());
}

}  // namespace trailkeep::target
