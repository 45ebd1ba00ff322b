#pragma once

#include <optional>
#include <string>
#include <vector>

#include "servers/server.h"
#include "trailkeep/trail/table_def.h"

// The types of sources and targets, and the values at their edges.
namespace trailkeep::test {

// What it takes for two values to be equal.
enum class Sort { Text, Padded, Bytes, Number, Single, Double, Money, Boolean, Bits, Time, Uuid, Parsed };

struct SourceType {
  std::string name;  // PostgreSQL's, unless there is a `column`
  Sort sort;
  std::vector<std::string> values;  // as the source prints them; bytes in hex
  std::optional<trail::ColumnDef> column = {};
};

struct TargetType {
  std::string declared;
  Sort sort;
  std::string read = "c";  // SQL that prints all of column c; bytes in hex
};

// Those whose trail our extract writes, and those of GoldenGate's trails.
std::vector<SourceType> postgres_sources(int release);
std::vector<SourceType> goldengate_sources();
std::vector<TargetType> target_types(Engine engine, int release);

// Whether a column of this sort, which prints `read`, holds the source's value. It uses none of the product's
// conversions.
bool is_same(Sort source, const std::string& value, Sort target, const std::string& read);

}  // namespace trailkeep::test
