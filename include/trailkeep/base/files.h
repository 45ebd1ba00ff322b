#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The seam for files. Failures throw Error: Config where a person must act (permissions, a wrong path),
// Temporary where waiting may help (a full disk, an I/O error).
namespace trailkeep {

class ReadableFile {
 public:
  virtual ~ReadableFile() = default;
  // May return fewer bytes than there are; 0 means the end of the file, as it stands now.
  virtual size_t read_at(uint64_t offset, std::span<char> into) = 0;
  virtual uint64_t size() = 0;
  // False once the file has been removed or another has taken its name.
  virtual bool still_at_path() = 0;
};

class AppendableFile {
 public:
  virtual ~AppendableFile() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual void sync() = 0;
  virtual uint64_t size() = 0;
};

// What it creates is private to the user, because it may hold row values.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  // The names in a folder, in no order; nothing if there is no such folder.
  virtual std::optional<std::vector<std::string>> list(const std::string& folder) = 0;
  // Null if there is no such file.
  virtual std::unique_ptr<ReadableFile> open_read(const std::string& path) = 0;
  // Creates the file if need be.
  virtual std::unique_ptr<AppendableFile> open_append(const std::string& path) = 0;
  // After a crash the file has either its old or its new content.
  virtual void replace_durably(const std::string& path, std::string_view content) = 0;
  virtual void make_folders(const std::string& path) = 0;
};

FileSystem& real_files();

// A whole file, or nothing if there is none. One larger than `limit_bytes` is a Config error.
std::optional<std::string> read_file(FileSystem& files, const std::string& path, size_t limit_bytes);

// `path` as seen from `folder`; an absolute path stays as it is.
std::string join_path(std::string_view folder, std::string_view path);
// "." for a bare name.
std::string folder_of(std::string_view path);

}  // namespace trailkeep
