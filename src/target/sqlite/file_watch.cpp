#include "sqlite/file_watch.h"

namespace trailkeep::target::sqlite {
namespace {

using FileStatus = std::optional<struct stat>;

FileStatus status_of(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? FileStatus(status) : std::nullopt;
}

bool is_same_file(const FileStatus& one, const FileStatus& other) {
  return one && other && one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool was_written(const struct stat& before, const struct stat& after) {
  return before.st_size != after.st_size || before.st_mtim.tv_sec != after.st_mtim.tv_sec ||
         before.st_mtim.tv_nsec != after.st_mtim.tv_nsec;
}

}  // namespace

FileWatch::FileWatch(sqlite3* connection, std::string path)
    : connection_(connection),
      path_(std::move(path)),
      log_path_(sqlite3_filename_wal(sqlite3_db_filename(connection, "main"))),
      log_(status_of(log_path_)),
      marks_(read_marks()) {
  file_ = status_of(path_);
}

// The layout is in https://sqlite.org/walformat.html. To open and close the index ourselves would drop
// SQLite's locks on it.
std::optional<FileWatch::CopyMarks> FileWatch::read_marks() const {
  constexpr int kRegionBytes = 32768;
  sqlite3_file* file = nullptr;
  volatile void* region = nullptr;
  if (!log_ || sqlite3_file_control(connection_, "main", SQLITE_FCNTL_FILE_POINTER, &file) != SQLITE_OK ||
      file->pMethods->xShmMap(file, 0, kRegionBytes, 0, &region) != SQLITE_OK || region == nullptr)
    return std::nullopt;
  const auto word_at = [&](size_t offset) -> uint32_t {
    return static_cast<const volatile uint32_t*>(region)[offset / sizeof(uint32_t)];
  };
  return CopyMarks{{word_at(32), word_at(36)}, word_at(96), word_at(128)};
}

FileWatch::Damage FileWatch::look() {
  const std::optional<CopyMarks> marks_before = read_marks();
  const FileStatus file = status_of(path_);
  if (!is_same_file(file_, file)) return Damage::Moved;
  if (was_written(*file_, *file) && marks_ && marks_ == read_marks() &&
      marks_->copied == marks_->being_copied)
    return Damage::Overwritten;
  if (log_ && !is_same_file(log_, status_of(log_path_))) return Damage::LogRemoved;
  marks_ = marks_before;
  file_ = file;
  return Damage::None;
}

void FileWatch::note_own_writes() {
  const std::optional<CopyMarks> marks = read_marks();
  const FileStatus file = status_of(path_);
  if (marks == marks_ || !is_same_file(file_, file)) return;
  marks_ = marks;
  file_ = file;
}

}  // namespace trailkeep::target::sqlite
