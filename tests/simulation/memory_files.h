#pragma once

#include <map>

#include "trailkeep/base/files.h"

namespace trailkeep::test {

// Files in memory. What is appended can be read only once it is shown or synced, so that a reader meets
// writes that are under way.
class MemoryFiles final : public FileSystem {
 public:
  struct File {
    std::string bytes;
    size_t shown = 0;
    size_t synced = 0;

    void assign(std::string content) {
      bytes = std::move(content);
      shown = synced = bytes.size();
    }
  };

  std::optional<std::vector<std::string>> list(const std::string& folder) override;
  std::unique_ptr<ReadableFile> open_read(const std::string& path) override;
  std::unique_ptr<AppendableFile> open_append(const std::string& path) override;
  void replace_durably(const std::string& path, std::string_view content) override;
  void make_folders(const std::string& /*path*/) override {}

  // With `is_reused`, the next file to be made is the same file to those who have this one open.
  void remove(const std::string& path, bool is_reused);

  // By path. An open file lives on without its name.
  std::map<std::string, std::shared_ptr<File>> named;

 private:
  File& create(const std::string& path);

  std::shared_ptr<File> reused_;
};

}  // namespace trailkeep::test
