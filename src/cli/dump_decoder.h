#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "trailkeep/trail/row_decoder.h"

namespace trailkeep::cli {

struct ShownImage {
  bool present = false;
  // By column index, which may go beyond the definition. One that cannot be read is its bytes.
  std::vector<Value> values;
  std::map<size_t, std::string> problems;
};

// All that can be read of a change.
struct ShownChange {
  const trail::TableDef* table = nullptr;
  ShownImage before;
  ShownImage after;
  std::vector<std::pair<std::string, Value>> tokens;
  std::string statement;  // of DDL
  std::string problem;    // why the record, or one of its images, is not shown at all

  std::string column_name(size_t index) const;
  // Empty if all of it was read.
  std::string_view first_problem() const;
};

// Decodes as much as it can, where RowDecoder stops at the first fault.
class DumpDecoder {
 public:
  explicit DumpDecoder(trail::DecodeOptions options) : options_(std::move(options)) {}

  // Valid until the next call, and for as long as `change` is.
  const ShownChange& decode(const trail::Change& change);

 private:
  void add_image(const std::optional<trail::Image>& image, ShownImage& into);
  void add_cells(const trail::Image& image, trail::RowDecoder& decoder, ShownImage& into);
  void add_tokens(std::string_view area);

  trail::DecodeOptions options_;
  std::unordered_map<const trail::TableDef*, trail::RowDecoder> decoders_;
  Arena arena_;
  ShownChange shown_;
};

}  // namespace trailkeep::cli
