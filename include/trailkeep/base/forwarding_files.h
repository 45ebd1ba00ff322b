#pragma once

#include "trailkeep/base/files.h"

namespace trailkeep {

// Passes each call on to another file system. Derive from it to watch or change a few.
class ForwardingFiles : public FileSystem {
 public:
  explicit ForwardingFiles(FileSystem& files = real_files()) : files_(files) {}

  std::optional<std::vector<std::string>> list(const std::string& folder) override {
    return files_.list(folder);
  }
  std::unique_ptr<ReadableFile> open_read(const std::string& path) override { return files_.open_read(path); }
  std::unique_ptr<AppendableFile> open_append(const std::string& path) override {
    return files_.open_append(path);
  }
  void replace_durably(const std::string& path, std::string_view content) override {
    files_.replace_durably(path, content);
  }
  void make_folders(const std::string& path) override { files_.make_folders(path); }

 private:
  FileSystem& files_;
};

}  // namespace trailkeep
