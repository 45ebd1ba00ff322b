#pragma once

#include <sys/stat.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "sqlite/native.h"

namespace trailkeep::target::sqlite {

// Notices that the file of an open database, or its write-ahead log, has been taken away or written over.
// SQLite does not: it would keep committing to a file that nobody can read.
class FileWatch {
 public:
  enum class Damage { None, Moved, Overwritten, LogRemoved };

  // The connection must have read from the database, so that its log is open.
  FileWatch(sqlite3* connection, std::string path);

  Damage look();
  // After a commit, which may have copied the log into the file.
  void note_own_writes();

 private:
  // From the log's shared index. One of them changes whenever any connection writes to the database file.
  struct CopyMarks {
    std::array<uint32_t, 2> salts{};
    uint32_t copied = 0;
    uint32_t being_copied = 0;
    bool operator==(const CopyMarks&) const = default;
  };

  std::optional<CopyMarks> read_marks() const;

  sqlite3* connection_;
  std::string path_;
  std::string log_path_;
  std::optional<struct stat> file_;
  std::optional<struct stat> log_;
  std::optional<CopyMarks> marks_;  // read before file_
};

}  // namespace trailkeep::target::sqlite
