#pragma once

#include <map>
#include <memory>
#include <string>

#include "dump_decoder.h"
#include "dump_filter.h"
#include "trailkeep/trail/browser.h"

namespace trailkeep::cli {

struct DumpDetails {
  bool transactions = false;
  bool records = false;
  bool hex = false;
};

// By table, then as kDumpOperations.
using DumpCounts = std::map<std::string, std::array<uint64_t, kDumpOperations.size()>>;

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
