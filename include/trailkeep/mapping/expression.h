#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/trail/change.h"
#include "trailkeep/value/meaning.h"
#include "trailkeep/value/value.h"

namespace trailkeep::mapping {

// What expressions can ask about the running group. It outlives them.
struct Environment {
  const params::ReplicatSpec* group = nullptr;
  const Clock* clock = nullptr;
  TimeZone time_zone;
  // Of the target connection.
  std::string database;
  std::string database_version;
  std::string database_user;
  std::string database_host;
  std::function<std::optional<std::string>(std::string_view name)> file_header_field;
};

// A column of a SQLEXEC result that some expression reads.
struct LookupResult {
  size_t lookup = 0;  // index into the map's lookups
  std::string column;
};

// What the expressions of one map are bound to, and what they turn out to need.
struct Scope {
  const Environment* environment = nullptr;
  const trail::TableDef* source = nullptr;
  const params::MapSpec* map = nullptr;
  // Source columns, for @RANGE with none named.
  std::vector<size_t> key_columns;

  // Filled in by compiling. The first two have an entry for each source column.
  std::vector<bool> reads_column;
  std::vector<bool> reads_raw_column;  // through @BINARY, @NUMBIN and the like
  std::vector<size_t> range_columns;   // that any @RANGE hashes
  std::vector<LookupResult> lookup_results;
};

// For @GETENV ('LASTERR', …).
struct LastError {
  std::string number;
  std::string message;
  std::string_view operation;
  bool from_database = false;
};

// The row that an expression is evaluated on. Rows have a value for each source column.
struct RowContext {
  const trail::Transaction* transaction = nullptr;
  const trail::RecordInfo* record = nullptr;  // that carried the image in `row`
  bool is_before_image = false;
  std::span<const Value> row;             // what a bare column name means
  std::span<const Value> raw_row;         // the same with text as the source's bytes, for reads_raw_column
  std::span<const Value> before;          // all absent if there is none
  std::span<const Value> after;           // likewise
  std::span<const Value> lookup_results;  // parallel to Scope::lookup_results
  const LastError* last_error = nullptr;
  Arena* arena = nullptr;  // for results
};

// An expression with its names, functions and @GETENV keys resolved.
class Expression {
 public:
  // `target` is the type of the column that gets the result, or null. Throws Error(Config) with the
  // expression's place, also for a column in the map's exclude_columns.
  Expression(const params::Expr& expr, Scope& scope, const ColumnType* target = nullptr);
  Expression(Expression&&) noexcept;
  Expression& operator=(Expression&&) noexcept;
  ~Expression();

  // The result points into the context's rows, its arena, or this expression. `meaning` is set to Computed,
  // unless the result is a source column's value, as that of @BEFORE is and that of @IF can be.
  Value evaluate(const RowContext& context, Meaning* meaning = nullptr) const;
  // Absent if the result hangs on a column that the row lacks, as that of @IF can.
  Value evaluate_if_known(const RowContext& context, Meaning* meaning = nullptr) const;

  // As a FILTER or WHERE condition.
  enum class Result { Pass, Fail, NeedsAbsentColumn, Invalid };
  Result test(const RowContext& context) const;

  // The source column, if the expression is just its name.
  std::optional<size_t> plain_column() const;

  struct Node;

 private:
  std::unique_ptr<const Node> root_;
};

}  // namespace trailkeep::mapping
