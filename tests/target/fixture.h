#pragma once

#include <gmock/gmock.h>

#include <deque>

#include "servers/database.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/exit_code.h"
#include "trailkeep/target/target.h"

namespace trailkeep::test {

using Cause = RowError::Cause;
using Family = ColumnType::Family;
using Kind = RowWrite::Kind;
using Row = std::vector<Value>;
using Texts = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline const Value kAbsent{};
inline const Value kNull = Value::null();
inline const RowKey kFirstColumn{{0}, true};

// The bytes of these last as long as the program.
Value txt(std::string_view text);
Value num(std::string_view digits);
Value when(std::string_view time);
inline Value num(int number) { return Value::integer(number); }

// Writes, and the values that they point to.
class Writes {
 public:
  Writes& insert(const TableSchema& table, Row values);
  Writes& update(const TableSchema& table, const RowKey& key, Row key_values, Row values);
  Writes& remove(const TableSchema& table, const RowKey& key, Row key_values);
  Writes& truncate(const TableSchema& table);
  const std::vector<RowWrite>& rows() const { return rows_; }

 private:
  std::deque<Row> values_;
  std::vector<RowWrite> rows_;
};

// The calls that write.
enum class Path { OneByOne, InOrder, AsSet };
inline constexpr std::array kPaths = {Path::OneByOne, Path::InOrder, Path::AsSet};

// Enough rows to take every bulk path.
inline constexpr int kBulk = 50;

struct Failure {
  ExitCode code = ExitCode::Ok;
  std::optional<Cause> cause;
  std::string message;
};
Failure failure_of(const std::function<void()>& work);

// Sets an environment variable while it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value);
  ~Variable();

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

// A fresh database, and a connection to it.
class TargetTest : public testing::Test {
 protected:
  explicit TargetTest(Engine engine) : db_(engine), target_(target::connect({.url = db_.url()})) {}

  void reconnect(target::Login login);
  const TableSchema& described(const std::string& name);
  // Runs the DDL and describes table t.
  const TableSchema& given(const std::string& ddl);
  const TableSchema& create(const TableSchema& wanted);

  void send(const Writes& writes, Path path);
  void commit(const Writes& writes, Path path = Path::InOrder);
  // Tries to commit, and rolls back if that fails.
  Failure attempt(const Writes& writes, Path path = Path::InOrder);

  std::vector<Row> find(const TableSchema& table, const ColumnList& key = {}, const Row& key_values = {});
  // Each row as `a=1|b=NULL`.
  Texts select(std::string_view sql, const Row& parameters = {});
  Texts call(const TableName& routine, const Texts& names, const Row& parameters);

  Database db_;
  std::unique_ptr<target::Target> target_;
};

class EveryTarget : public TargetTest, public testing::WithParamInterface<Engine> {
 protected:
  EveryTarget() : TargetTest(GetParam()) {}
};

}  // namespace trailkeep::test
