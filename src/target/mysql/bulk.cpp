// Many rows in few round trips.

#include <algorithm>
#include <map>
#include <utility>

#include "mysql/arrays.h"
#include "mysql/labels.h"
#include "mysql/mysql_target.h"

namespace trailkeep::target::mysql {
namespace {

constexpr size_t kBulkPacketBytes = 1 << 20;
// Below these, setting up takes more round trips than it saves.
constexpr size_t kFewestForArrays = 32;
constexpr size_t kFewestForOnePacket = 4;

}  // namespace

// Statements as text, many to a packet. Inserts of one shape that follow each other become one statement.
class MySqlTarget::Script {
 public:
  explicit Script(MySqlTarget& target) : target_(target) {}

  void add(const RowSql& statement, std::span<const RowWrite> rows) {
    const bool mergeable = rows[0].kind == RowWrite::Kind::Insert && !rows[0].table->has_side_effects &&
                           !statement.slots.empty();
    for (const RowWrite& row : rows) {
      statement.gather(row, values_);
      std::string sql = target_.render(statement.sql, values_);
      if (bytes_ + sql.size() > target_.bulk_bytes()) flush();
      bytes_ += sql.size() + 1;
      if (mergeable && &row != rows.data() && !statements_.empty()) {
        // From the bracket that ends the first piece.
        statements_.back().sql.append(",").append(sql, statement.sql.piece(0).size() - 1);
      } else {
        statements_.push_back({std::move(sql), finds_row(row.kind) ? row.table : nullptr});
      }
    }
  }

  void flush() {
    const std::vector<Pending> statements = std::exchange(statements_, {});
    bytes_ = 0;
    if (statements.size() < kFewestForOnePacket) {
      for (const Pending& statement : statements) send({&statement, 1});
      return;
    }
    // Only meanwhile, so that a user's statement cannot hold a second.
    allow_several(MYSQL_OPTION_MULTI_STATEMENTS_ON);
    try {
      send(statements);
    } catch (const Error& error) {
      if (!error.is_temporary()) allow_several(MYSQL_OPTION_MULTI_STATEMENTS_OFF);
      throw;
    }
    allow_several(MYSQL_OPTION_MULTI_STATEMENTS_OFF);
  }

 private:
  struct Pending {
    std::string sql;
    const TableSchema* must_find_in;
  };

  void allow_several(enum_mysql_set_option option) {
    if (mysql_set_server_option(target_.connection_, option) != 0) target_.raise_last_error(false);
  }

  void send(std::span<const Pending> statements) {
    MYSQL* connection = target_.connection_;
    std::string text;
    for (const Pending& statement : statements) append_item(text, statement.sql, ";");
    for (const Pending& statement : statements) {
      const bool first = &statement == statements.data();
      if ((first ? mysql_real_query(connection, text.data(), text.size()) : mysql_next_result(connection)) !=
          0) {
        target_.raise_last_error(true);
      }
      const uint64_t found = mysql_affected_rows(connection);
      if (statement.must_find_in == nullptr || found == 1) continue;
      // A later deadlock would have ended the whole transaction.
      if (!target_.skip_results() && std::string_view(mysql_sqlstate(connection)).starts_with("40"))
        target_.raise_last_error(true);
      expect_rows(*statement.must_find_in, 1, found);
    }
  }

  MySqlTarget& target_;
  std::vector<Pending> statements_;
  size_t bytes_ = 0;
  std::vector<Value> values_;
};

size_t MySqlTarget::bulk_bytes() const { return std::min(kBulkPacketBytes, max_packet_bytes_ / 2); }

uint64_t MySqlTarget::write_row(const Table& table, const RowWrite& row) {
  reject_reinterpreted_values({&row, 1});
  return SqlTarget::write_row(table, row);
}

void MySqlTarget::write_rows(std::span<const RowWrite> rows) {
  Script script(*this);
  std::string shape;
  std::string next_shape;
  while (!rows.empty()) {
    const Table& table = touch(*rows[0].table);
    const RowSql& statement = statement_for(table, rows[0]).row;
    shape_of(table, rows[0], shape);
    const auto end = std::find_if(rows.begin() + 1, rows.end(), [&](const RowWrite& row) {
      if (row.table != &table) return true;
      shape_of(table, row, next_shape);
      return next_shape != shape;
    });
    const std::span run(rows.begin(), end);
    reject_reinterpreted_values(run);
    // An array has one count for all its rows, in which a double match would hide a missing row.
    const bool needs_each_count = finds_row(run[0].kind) && run[0].refuses_several();
    if (is_mariadb_ && run.size() >= kFewestForArrays && !table.has_side_effects &&
        !statement.slots.empty() && !needs_each_count) {
      script.flush();
      write_as_arrays(statement, run);
    } else {
      script.add(statement, run);
    }
    rows = {end, rows.end()};
  }
  script.flush();
}

void MySqlTarget::write_unordered(std::span<const RowWrite> rows) {
  if (rows[0].kind != RowWrite::Kind::Update) return write_rows(rows);
  std::map<std::string, std::vector<RowWrite>> by_shape;
  std::string shape;
  for (const RowWrite& row : rows) {
    shape_of(touch(*row.table), row, shape);
    by_shape[shape].push_back(row);
  }
  std::vector<RowWrite> sorted;
  sorted.reserve(rows.size());
  for (const auto& [each, alike] : by_shape) sorted.insert(sorted.end(), alike.begin(), alike.end());
  write_rows(sorted);
}

void MySqlTarget::write_as_arrays(const RowSql& statement, std::span<const RowWrite> rows) {
  const NativeStatement handle = prepared(statement.sql.text());
  MYSQL_STMT* native = handle.get();
  const auto check = [&](int status) { check_statement(native, status); };
  ParameterArrays arrays;
  while (!rows.empty()) {
    unsigned count = 0;
    for (size_t bytes = 0;
         count < rows.size() && (bytes += bytes_in_packet(statement, rows[count])) <= bulk_bytes();)
      ++count;
    if (count == 0) {
      SqlTarget::write_rows(rows.first(1));
      rows = rows.subspan(1);
      continue;
    }
    check(mysql_stmt_attr_set(native, STMT_ATTR_ARRAY_SIZE, &count));
    check(mysql_stmt_bind_param(native, arrays.bind(statement, rows.first(count))));
    check(mysql_stmt_execute(native));
    if (finds_row(rows[0].kind)) expect_rows(*rows[0].table, count, mysql_stmt_affected_rows(native));
    rows = rows.subspan(count);
  }
}

}  // namespace trailkeep::target::mysql
