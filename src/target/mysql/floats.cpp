// Results in the binary protocol, which alone carries all of a FLOAT.

#include <mysqld_error.h>

#include <algorithm>
#include <cstring>

#include "mysql/mysql_target.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::mysql {
namespace {

constexpr size_t kMostKnownStatements = 1024;

// Floats as they are, and all else as the client's text.
class BinaryRow {
 public:
  explicit BinaryRow(MYSQL_RES* metadata)
      : fields_(mysql_fetch_fields(metadata), mysql_num_fields(metadata)),
        cells_(fields_.size()),
        binds_(fields_.size()),
        values_(fields_.size()) {
    for (size_t i = 0; i < fields_.size(); ++i) {
      names_.emplace_back(fields_[i].name);
      binds_[i].buffer_type = is_float(i) ? MYSQL_TYPE_DOUBLE : MYSQL_TYPE_STRING;
      binds_[i].buffer = cells_[i].bytes.data();
      binds_[i].buffer_length = cells_[i].bytes.size();
      binds_[i].length = &cells_[i].length;
      binds_[i].is_null = &cells_[i].is_null;
    }
  }

  // False if the statement fails.
  bool visit_all(MYSQL_STMT* statement, const RowVisitor& visit) {
    if (mysql_stmt_bind_result(statement, binds_.data()) != 0) return false;
    for (bool is_wanted = true;;) {
      const int status = mysql_stmt_fetch(statement);
      if (status != 0 && status != MYSQL_DATA_TRUNCATED) return status == MYSQL_NO_DATA;
      if (!is_wanted) continue;
      arena_.clear();
      for (unsigned i = 0; i < fields_.size(); ++i) values_[i] = value_of(statement, i);
      is_wanted = visit(names_, values_);
    }
  }

 private:
  struct Cell {
    alignas(double) std::array<char, 128> bytes{};
    unsigned long length = 0;
    my_bool is_null = 0;
  };

  bool is_float(size_t column) const {
    return fields_[column].type == MYSQL_TYPE_FLOAT || fields_[column].type == MYSQL_TYPE_DOUBLE;
  }

  Value value_of(MYSQL_STMT* statement, unsigned column) {
    const Cell& cell = cells_[column];
    if (cell.is_null != 0) return Value::null();
    if (is_float(column)) {
      double number = 0;
      std::memcpy(&number, cell.bytes.data(), sizeof number);
      return Value::real(number, fields_[column].type == MYSQL_TYPE_FLOAT);
    }
    if (cell.length <= cell.bytes.size())
      return read_field(fields_[column], {cell.bytes.data(), cell.length}, arena_);
    const std::span<char> whole = arena_.make_array<char>(cell.length);
    MYSQL_BIND larger = binds_[column];
    larger.buffer = whole.data();
    larger.buffer_length = whole.size();
    if (mysql_stmt_fetch_column(statement, &larger, column, 0) != 0)
      fail(errors::kTargetUnavailable, "MySQL: cannot read a long value of a result");
    return read_field(fields_[column], {whole.data(), whole.size()}, arena_);
  }

  std::span<const MYSQL_FIELD> fields_;
  std::vector<Cell> cells_;
  std::vector<MYSQL_BIND> binds_;
  std::vector<std::string> names_;
  std::vector<Value> values_;
  Arena arena_;
};

}  // namespace

bool has_float(MYSQL_RES* result) {
  return std::ranges::count(std::span(mysql_fetch_fields(result), mysql_num_fields(result)), MYSQL_TYPE_FLOAT,
                            &MYSQL_FIELD::type) > 0;
}

bool MySqlTarget::may_give_floats(const Sql& sql, const std::string& text) {
  std::string shape = sql.text();
  if (const auto known = gives_floats_.find(shape); known != gives_floats_.end()) return known->second;
  const NativeStatement statement(mysql_stmt_init(client_.handle), mysql_stmt_close);
  if (const int status = mysql_stmt_prepare(statement.get(), text.data(), text.size()); status != 0) {
    if (mysql_stmt_errno(statement.get()) == ER_UNSUPPORTED_PS) return false;
    client_.check(statement.get(), status);
  }
  // A procedure's results are not known beforehand.
  const ResultSet metadata(mysql_stmt_result_metadata(statement.get()), mysql_free_result);
  const bool gives_floats = metadata ? has_float(metadata.get()) : contains(to_lower(shape), "call");
  if (gives_floats_.size() == kMostKnownStatements) gives_floats_.clear();
  gives_floats_.emplace(std::move(shape), gives_floats);
  return gives_floats;
}

uint64_t MySqlTarget::stream_in_binary(const std::string& text, const RowVisitor& visit) {
  const NativeStatement handle = client_.prepare(text);
  MYSQL_STMT* statement = handle.get();
  client_.check(statement, mysql_stmt_execute(statement));
  const uint64_t changed = mysql_stmt_field_count(statement) == 0 ? mysql_stmt_affected_rows(statement) : 0;
  const RowVisitor skip = [](auto /*names*/, auto /*row*/) { return false; };
  for (const RowVisitor* visitor = &visit;; visitor = &skip) {
    if (const ResultSet metadata{mysql_stmt_result_metadata(statement), mysql_free_result})
      client_.check(statement, BinaryRow(metadata.get()).visit_all(statement, *visitor) ? 0 : 1);
    if (mysql_stmt_more_results(statement) == 0) return changed;
    client_.check(statement, mysql_stmt_next_result(statement));
  }
}

}  // namespace trailkeep::target::mysql
