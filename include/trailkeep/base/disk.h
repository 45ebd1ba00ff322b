#pragma once

#include <system_error>

#include "trailkeep/base/files.h"

// The seam for files, at the level of system calls, for those that write a trail. Failures throw as in
// files.h.
//
// When a sync fails, Linux marks the bytes as written, and may keep them in its cache. Reads then find them
// and the next sync succeeds, though the disk has nothing. So what follows the last good sync counts only
// once it has been written again, or cut off.
namespace trailkeep {

class WritableFile : public ReadableFile, public AppendableFile {
 public:
  uint64_t size() override = 0;
  virtual void write_at(uint64_t offset, std::string_view bytes) = 0;
  virtual void cut_to(uint64_t size) = 0;

  // Writes what reads find there, up to the file's end. Other readers see no change.
  void write_again_from(uint64_t offset);
};

class Disk : public FileSystem {
 public:
  enum class Opening : uint8_t {
    Edit,     // the file must be there
    Append,   // makes it if need be; only for append()
    Emptied,  // likewise
  };

  // None of these four makes a name durable; sync_folder does.
  virtual std::unique_ptr<WritableFile> open_write(const std::string& path, Opening opening) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void try_to_remove(const std::string& path) = 0;
  // False if it was there.
  virtual bool make_folder(const std::string& path) = 0;
  virtual void sync_folder(const std::string& path) = 0;
  // Syncs a file or folder that another program writes, and returns the error of that. There is none if it is
  // gone, or on a file system that cannot be synced.
  virtual std::error_code sync_for_reader(const std::string& path) = 0;
  virtual bool is_missing(const std::string& path) = 0;
  // Of the file system that has the path.
  virtual uint64_t free_bytes(const std::string& path) = 0;

  // Makes the file and its folder, and holds a lock for as long as the result lives. Throws a temporary Error
  // if another process has it.
  std::unique_ptr<WritableFile> lock(const std::string& path);

  // These three make their names durable.
  std::unique_ptr<AppendableFile> open_append(const std::string& path) final;
  void replace_durably(const std::string& path, std::string_view content) final;
  void make_folders(const std::string& path) final;

 private:
  // Null if another process has the lock.
  virtual std::unique_ptr<WritableFile> try_to_lock(const std::string& path) = 0;
  void sync_new_name(const std::string& path);
};

// The same object as real_files().
Disk& real_disk();

}  // namespace trailkeep
