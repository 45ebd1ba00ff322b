#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trailkeep/base/files.h"
#include "trailkeep/trail/change.h"
#include "trailkeep/trail/file_header.h"

namespace trailkeep::trail {

struct BrowseOptions {
  // Each is a file, or a folder and file prefix.
  std::vector<std::string> trails;
  std::vector<TableDef> definitions;
  bool override_definitions = false;
  // Of a prefix, the files with lower numbers are left out.
  uint32_t first_seqno = 0;
  // In the first file, where a record starts. What lies before it is read, but not handed out.
  uint64_t first_rba = 0;
  // The last trail is still being written.
  bool follow = false;
  // Continues at the next whole record after damage, without a word.
  bool passes_damage = false;
};

// Shows what is in trail files, record by record. Unlike Reader, it does not ask for whole transactions, so
// nothing that it gives may be applied.
class Browser {
 public:
  struct Item {
    enum class Kind : uint8_t { FileHeader, Definition, Restart, Change };

    Kind kind = Kind::Change;
    std::string_view path;
    uint32_t seqno = 0;
    uint64_t rba = 0;                    // of a change, that of its first record
    const FileHeader* header = nullptr;  // for FileHeader
    const TableDef* table = nullptr;     // for Definition
    bool after_crash = false;            // for Restart
    const Change* change = nullptr;
    // Of a change's transaction; empty if it has none, or its first record was not read.
    std::string_view csn;
    std::string_view transaction_id;
    bool begins_transaction = false;
    bool ends_transaction = false;

    // The table whose definition this item gives or needs, if any. A gap only names one.
    const TableDef* described_table() const {
      if (change == nullptr) return table;
      return change->kind == Change::Kind::Gap ? nullptr : change->table;
    }
  };

  // Throws Error(TrailMissing) if a trail has no file and is not followed.
  Browser(FileSystem& files, BrowseOptions options);
  ~Browser();

  // Null at the end of what has been written. It is valid until the next call. Damage throws Error(Data).
  // Unfinished transactions, half records and gaps between files are logged.
  const Item* next();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace trailkeep::trail
