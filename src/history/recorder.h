#pragma once

#include <array>

#include "trailkeep/history/layout.h"
#include "trailkeep/history/store.h"
#include "trailkeep/mapping/fit.h"
#include "trailkeep/mapping/images.h"
#include "trailkeep/mapping/selection.h"

namespace trailkeep::history {

// The plan of a `history:` map: a row for each image of each change.
class Recorder final : public mapping::Plan {
 public:
  Recorder(Store& store, const mapping::Environment& environment, const params::MapSpec& map,
           const trail::TableDef& source, const TableSchema& table);

  mapping::Count run(const Input& input, mapping::Output& output, mapping::Counts& counts) override;

 private:
  struct Column {
    size_t source = 0;
    size_t target = 0;
    bool may_fall_short = false;
    std::string json_name;
  };

  std::vector<Column> pair_columns();
  Value* make_row(const Input& input, bool before, Arena& arena, mapping::Counts& counts);
  Value keep_remainder(const Column& column, const Value& value);
  void record_definition(mapping::Output& output);

  Store& store_;
  const TableSchema& table_;
  Store::Version& version_;
  std::string definition_;
  std::array<size_t, kOwnColumns.size()> own_{};  // where each Own column is
  // In this order: the next two add to the scope, and the images read it.
  mapping::Scope scope_;
  std::vector<Column> columns_;
  mapping::Selection selection_;
  mapping::Images images_;
  mapping::Fitter fitter_;
  std::string absent_;
  std::string exact_;
};

}  // namespace trailkeep::history
