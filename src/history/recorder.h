#pragma once

#include "row_maker.h"
#include "trailkeep/history/store.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/row_filter.h"

namespace trailkeep::history {

// The plan of a `history:` map: a row for each image of each change.
class Recorder final : public mapping::Plan {
 public:
  Recorder(Store& store, const mapping::Environment& environment, const params::MapSpec& map,
           const trail::TableDef& source, const TableSchema& table);

  mapping::Count run(const Input& input, mapping::Output& output, mapping::Counts& counts) override;

 private:
  std::vector<size_t> recorded_columns();
  mapping::Passage passage_of(const trail::Change& change);

  Store& store_;
  Store::Table& table_;
  std::string definition_;
  RowMaker maker_;
  // In this order: the next two add to the scope, and the images read it.
  mapping::Scope scope_;
  std::vector<size_t> columns_;
  mapping::Selection selection_;
  mapping::Images images_;
  mapping::OldRow old_row_;
  mapping::RowFilter row_filter_;
  std::array<std::vector<Value>, 2> values_;
};

}  // namespace trailkeep::history
