#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "dump_decoder.h"
#include "dump_filter.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/browser.h"

namespace trailkeep::cli {

struct DumpDetails {
  bool transactions = false;
  bool records = false;
  bool hex = false;
};

// By table, then as kDumpOperations.
using DumpCounts = std::map<std::string, std::array<uint64_t, kDumpOperations.size()>>;

inline size_t widest_name(const trail::TableDef& table) {
  size_t width = 0;
  for (const trail::ColumnDef& column : table.columns) width = std::max(width, count_characters(column.name));
  return width;
}

// What a format prints before each column's value, made once for each table.
class ColumnLabels {
 public:
  using Maker = void (*)(std::string& out, std::string_view name, size_t widest);
  explicit ColumnLabels(Maker make) : make_(make) {}

  void append(std::string& out, const ShownChange& shown, size_t column) {
    if (shown.table != table_) turn_to(*shown.table);
    if (column < current_->labels.size()) {
      out += current_->labels[column];
    } else {
      make_(out, shown.column_name(column), current_->widest);
    }
  }

 private:
  struct Made {
    std::vector<std::string> labels;
    size_t widest = 0;
  };

  void turn_to(const trail::TableDef& table) {
    table_ = &table;
    current_ = &made_[table_];
    if (!current_->labels.empty()) return;
    current_->widest = widest_name(table);
    for (const trail::ColumnDef& column : table.columns)
      make_(current_->labels.emplace_back(), column.name, current_->widest);
  }

  Maker make_;
  std::unordered_map<const trail::TableDef*, Made> made_;
  const trail::TableDef* table_ = nullptr;
  Made* current_ = nullptr;
};

// Each appends whole lines that are safe for a terminal.
class DumpFormat {
 public:
  using Item = trail::Browser::Item;

  virtual ~DumpFormat() = default;
  virtual void file_header(std::string& out, const Item& item) = 0;
  virtual void definition(std::string& out, const Item& item) = 0;
  virtual void restart(std::string& out, const Item& item) = 0;
  virtual void change(std::string& out, const Item& item, const ShownChange& shown) = 0;
  virtual void counts(std::string& out, const DumpCounts& counts) = 0;
};

std::unique_ptr<DumpFormat> make_text_dump(DumpDetails details);
std::unique_ptr<DumpFormat> make_json_dump(DumpDetails details);

// The one or two records of a change, in their order.
inline std::vector<const trail::RecordInfo*> records_of(const trail::Change& change) {
  if (change.has_two_records()) return {&*change.before_record, &change.record};
  return {&change.record};
}

}  // namespace trailkeep::cli
