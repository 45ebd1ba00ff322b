#pragma once

#include <optional>
#include <span>
#include <vector>

#include "trailkeep/base/error.h"
#include "trailkeep/mapping/counts.h"
#include "trailkeep/mapping/expression.h"
#include "trailkeep/trail/row_decoder.h"

namespace trailkeep::mapping {

// A Scope in which nothing has been compiled yet.
Scope make_scope(const Environment& environment, const params::MapSpec& map, const trail::TableDef& source);

// Whether an entry of exclude_columns names this column of this table.
bool names_column(const params::NamePattern& exclusion, const trail::TableDef& table,
                  const std::string& column);
bool is_excluded(const params::MapSpec& map, const trail::TableDef& table, const trail::ColumnDef& column);
std::vector<uint16_t> excluded_columns(const params::MapSpec& map, const trail::TableDef& table);

// The decoded images of one change, for the columns that a map reads.
class Images {
 public:
  enum class Side {
    Before,  // as carried
    After,   // laid over the before image
  };

  // Once all of the map's expressions have been compiled in `scope`.
  explicit Images(const Scope& scope);

  // Everything that it hands out is valid until the next call.
  void decode(const trail::Change& change, const trail::Transaction& transaction, Counts& counts);
  RowContext context(Side side);
  std::span<const Value> before() const { return values_.before; }
  std::span<const Value> after() const { return values_.after; }

  // A piece of a large value cannot be read: throws unless the map leaves out every column that it could
  // belong to.
  void skip_lob_piece() const;

 private:
  struct Rows {
    Rows(const Scope& scope, const std::vector<bool>& wanted, trail::RowDecoder::Use use);
    void decode(const trail::Change& change, Arena& arena);
    std::span<const Value> side(Side side) const { return side == Side::Before ? before : after; }

    trail::RowDecoder decoder;
    std::vector<Value> before;
    std::vector<Value> after;
  };

  void refuse_halves_of_two_rows() const;

  Rows values_;
  std::optional<Rows> raw_;
  std::string lob_problem_;
  std::vector<size_t> true_key_;
  Arena arena_;
  const trail::Change* change_ = nullptr;
  const trail::Transaction* transaction_ = nullptr;
  trail::RecordInfo before_record_;
};

}  // namespace trailkeep::mapping
