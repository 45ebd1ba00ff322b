#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "definitions.h"
#include "trailkeep/trail/file_header.h"

namespace trailkeep::trail {

// What the metadata of one file has said, and where: any record that has been passed can be read again by
// the definition that was in force for it.
class Catalog {
 public:
  explicit Catalog(Definitions& definitions) : definitions_(&definitions) {}

  // Takes the metadata records in their order, each once.
  void learn(Record& record);
  void forget_from(uint64_t rba);

  // Throws Error(Data) if the record's table index was never defined.
  RecordTable table_of(const Record& record) {
    if (!record.has_flag(head::kTableIndexFlag)) return table_by_name(record);
    const size_t index = record.head.size() < head::kTable + 2 ? 0 : record.number<uint16_t>(head::kTable);
    if (index < by_index_.size() && !by_index_[index].empty() && by_index_[index].back().rba < record.rba) {
      return by_index_[index].back().table;
    }
    return table_by_index(index, record);
  }

 private:
  struct TableVersion {
    uint64_t rba = 0;
    RecordTable table;
  };
  using Versions = std::vector<TableVersion>;
  struct DatabaseVersion {
    uint64_t rba = 0;
    uint16_t index = 0;
    std::optional<DatabaseDef> database;  // nothing if it cannot be read
  };

  RecordTable table_by_index(size_t index, const Record& record) const;
  RecordTable table_by_name(const Record& record);
  void learn_database(const Record& record);
  RecordTable read_table(const Record& record, std::string_view data) const;
  void add_table(size_t index, const Record& record);

  Definitions* definitions_;
  std::vector<Versions> by_index_;
  std::map<std::string, Versions, std::less<>> by_name_;
  std::vector<DatabaseVersion> databases_;
  std::string continued_data_;
};

// What is known of a file that has been opened. It outlives the open file while a transaction needs it.
struct FileFacts {
  std::string path;
  uint32_t seqno = 0;
  FileHeader header;
  std::optional<ByteOrder> order;  // of its records, once one has been seen
  Catalog catalog;
  bool is_extended = false;  // a record had our token, so all must
  uint64_t learned_to = 0;   // the catalog has all metadata before this RBA

  [[noreturn]] void fail_at(uint64_t rba, std::string_view cause,
                            ErrorCode code = errors::kTrailDamaged) const {
    fail_in_trail(code, path, rba, cause);
  }
};

}  // namespace trailkeep::trail
