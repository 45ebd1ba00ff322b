#pragma once

#include <map>
#include <memory>
#include <string>

#include "trailkeep/mapping/plan.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::history {

[[noreturn]] void refuse_sharing(const TableName& table, std::string_view source,
                                 std::string_view other_source);

// One group's managed history in one target: who owns each table, its definitions, and the row counter.
class Store {
 public:
  Store(target::Target& target, std::string group);

  // Whether the group has ever committed a history row.
  bool has_rows();
  // Forgets all that was not committed, and goes on numbering rows at `next_seq`.
  void resume(uint64_t next_seq);
  uint64_t next_seq() const { return next_seq_; }

  // Throws if the table belongs to another group or source, or is not one of ours. Null if it is yet to be
  // made.
  const TableSchema* inspect(const TableName& name, const trail::TableDef& source);
  // Creates or evolves the table so that it holds this definition. Outside a transaction; safe to repeat.
  void prepare(const TableName& name, const params::MapSpec& map, const trail::TableDef& source);
  // For a prepared table. The arguments and the store must outlive the plan.
  std::unique_ptr<mapping::Plan> bind(const mapping::Environment& environment, const params::MapSpec& map,
                                      const trail::TableDef& source, const TableSchema& table);

 private:
  friend class Recorder;

  struct Version {
    uint64_t number = 0;
    std::string definition;
    const void* confirmed_by = nullptr;  // the recorder that last found this to be its own definition
  };

  target::Target& target_;
  std::string group_;
  target::OwnTable owners_;
  target::OwnTable definitions_;
  std::map<std::string, Version> latest_;  // by table name
  uint64_t next_seq_ = 1;
};

}  // namespace trailkeep::history
