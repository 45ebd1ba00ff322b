#pragma once

#include <map>

#include "trailkeep/apply/exceptions.h"
#include "trailkeep/mapping/plan.h"
#include "trailkeep/mapping/selection.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::apply {

// Puts a change's values into its exception: only those that its map would have let reach the target.
class ExceptionContent {
 public:
  using LeftOut = mapping::FilterProbe::LeftOut;

  // The arguments and the maps must outlive it.
  ExceptionContent(const mapping::Environment& environment, const trail::Reader& reader)
      : environment_(environment), reader_(reader) {}

  // Both are for the reader's current change. Of one that is left out altogether, no exception is made.
  LeftOut left_out(const params::MapSpec& map, const trail::TableDef& source,
                   const mapping::Plan::Input& input);
  void fill(Exception& exception, const params::MapSpec& map, const trail::TableDef& source,
            const TableSchema* table, const mapping::Plan::Input& input);

 private:
  const mapping::Environment& environment_;
  const trail::Reader& reader_;
  struct Probe {
    Probe(const mapping::Environment& environment, const params::MapSpec& map, trail::TableDef its_source)
        : source(std::move(its_source)), filters(environment, map, source) {}
    trail::TableDef source;
    mapping::FilterProbe filters;
  };
  // By the trail's definition, since one that is assumed from the target does not last.
  std::map<std::pair<const params::MapSpec*, const trail::TableDef*>, Probe> probes_;
};

}  // namespace trailkeep::apply
