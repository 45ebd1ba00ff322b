#include "mysql/bulk.h"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "mysql/arrays.h"
#include "mysql/labels.h"
#include "statement_cache.h"
#include "trailkeep/base/error.h"

namespace trailkeep::target::mysql {
namespace {

constexpr size_t kBulkPacketBytes = 1 << 20;
// Below these, setting up takes more round trips than it saves.
constexpr size_t kFewestForArrays = 32;
constexpr size_t kFewestForOnePacket = 4;

// What a packet of several rows may hold.
size_t bulk_bytes(const Client& client) { return std::min(kBulkPacketBytes, client.max_packet_bytes / 2); }

// Statements as text, many to a packet. Inserts of one shape that follow each other become one statement.
class Script {
 public:
  explicit Script(const Client& client) : client_(client) {}

  void add(const RowSql& statement, std::span<const RowWrite> rows) {
    const bool mergeable = rows[0].kind == RowWrite::Kind::Insert && !rows[0].table->has_side_effects &&
                           !statement.slots.empty();
    for (const RowWrite& row : rows) {
      statement.gather(row, values_);
      std::string sql = client_.render(statement.sql, values_);
      if (bytes_ + sql.size() > bulk_bytes(client_)) flush();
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
    if (mysql_set_server_option(client_.handle, option) != 0) client_.raise_last_error(Parameters::None);
  }

  void send(std::span<const Pending> statements) {
    MYSQL* connection = client_.handle;
    std::string text;
    for (const Pending& statement : statements) append_item(text, statement.sql, ";");
    for (const Pending& statement : statements) {
      const bool first = &statement == statements.data();
      if ((first ? mysql_real_query(connection, text.data(), text.size()) : mysql_next_result(connection)) !=
          0) {
        client_.raise_last_error(Parameters::Some);
      }
      const uint64_t found = mysql_affected_rows(connection);
      if (statement.must_find_in == nullptr || found == 1) continue;
      // A later deadlock would have ended the whole transaction.
      if (!client_.skip_results() && std::string_view(mysql_sqlstate(connection)).starts_with("40"))
        client_.raise_last_error(Parameters::Some);
      expect_rows(*statement.must_find_in, 1, found);
    }
  }

  const Client& client_;
  std::vector<Pending> statements_;
  size_t bytes_ = 0;
  std::vector<Value> values_;
};

class PacketWriter final : public BulkWriter {
 public:
  explicit PacketWriter(const Client& client) : client_(client) {}

  size_t write(std::span<const RowWrite> rows, Order order) override {
    if (order == Order::Any && rows[0].kind == RowWrite::Kind::Update) {
      write_in_order(sorted_by_shape(rows));
    } else {
      write_in_order(rows);
    }
    return rows.size();
  }

  // SOCI escapes more bytes than it must, so a large row could outgrow a packet that it fits in a batch.
  std::optional<uint64_t> write_one(const RowWrite& row) override {
    const RowSql& statement = statements_.get(table_of(row), row).row;
    if (bytes_in_packet(statement, row) <= bulk_bytes(client_) / 2) return std::nullopt;
    reject_reinterpreted_values({&row, 1});
    std::vector<Value> values;
    statement.gather(row, values);
    return client_.send(client_.render(statement.sql, values), Parameters::Some);
  }

 private:
  static std::vector<RowWrite> sorted_by_shape(std::span<const RowWrite> rows) {
    std::map<std::string, std::vector<RowWrite>> by_shape;
    std::string shape;
    for (const RowWrite& row : rows) {
      shape_of(table_of(row), row, shape);
      by_shape[shape].push_back(row);
    }
    std::vector<RowWrite> sorted;
    sorted.reserve(rows.size());
    for (const auto& [each, alike] : by_shape) sorted.insert(sorted.end(), alike.begin(), alike.end());
    return sorted;
  }

  void write_in_order(std::span<const RowWrite> rows) {
    Script script(client_);
    std::string shape;
    std::string next_shape;
    while (!rows.empty()) {
      const Table& table = table_of(rows[0]);
      const RowSql& statement = statements_.get(table, rows[0]).row;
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
      if (client_.is_mariadb && run.size() >= kFewestForArrays && !table.has_side_effects &&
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

  void write_as_arrays(const RowSql& statement, std::span<const RowWrite> rows) {
    const NativeStatement handle = client_.prepare(statement.sql.text());
    MYSQL_STMT* native = handle.get();
    ParameterArrays arrays;
    while (!rows.empty()) {
      unsigned count = 0;
      for (size_t bytes = 0;
           count < rows.size() && (bytes += bytes_in_packet(statement, rows[count])) <= bulk_bytes(client_);)
        ++count;
      if (count == 0) {
        Script alone(client_);
        alone.add(statement, rows.first(1));
        alone.flush();
        rows = rows.subspan(1);
        continue;
      }
      client_.check(native, mysql_stmt_attr_set(native, STMT_ATTR_ARRAY_SIZE, &count));
      client_.check(native, mysql_stmt_bind_param(native, arrays.bind(statement, rows.first(count))));
      client_.check(native, mysql_stmt_execute(native));
      if (finds_row(rows[0].kind)) expect_rows(*rows[0].table, count, mysql_stmt_affected_rows(native));
      rows = rows.subspan(count);
    }
  }

  const Client& client_;
  StatementCache<std::monostate> statements_;
};

}  // namespace

std::unique_ptr<BulkWriter> make_bulk_writer(const Client& client) {
  return std::make_unique<PacketWriter>(client);
}

}  // namespace trailkeep::target::mysql
