#pragma once

#include "trailkeep/history/catalog.h"

namespace trailkeep::history {

// Builds SQL that finds a table's rows by their values, through an index where it can.
class ValueConditions {
 public:
  ValueConditions(const target::Target& target, const HistoryTable& table) : target_(target), table_(table) {}

  // Holds for each row that has this value, however it is stored, and may hold for others.
  std::string may_have(size_t slot, const Value& whole);

  std::vector<Value> parameters;  // of the conditions so far

 private:
  std::string near_number(const std::string& column, const Value& number);
  std::optional<Value> stored_time(size_t slot, const Value& whole, const ColumnType& stored) const;

  const target::Target& target_;
  const HistoryTable& table_;
  Arena arena_;
};

}  // namespace trailkeep::history
