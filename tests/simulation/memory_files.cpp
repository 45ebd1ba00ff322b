#include "simulation/memory_files.h"

namespace trailkeep::test {
namespace {

class OpenMemoryFile final : public ReadableFile, public AppendableFile {
 public:
  OpenMemoryFile(const MemoryFiles& files, std::string path, bool is_for_reading)
      : files_(files),
        path_(std::move(path)),
        file_(files.named.at(path_)),
        is_for_reading_(is_for_reading) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    if (offset >= file_->shown) return 0;
    return file_->bytes.copy(into.data(), std::min(into.size(), file_->shown - offset), offset);
  }
  uint64_t size() override { return is_for_reading_ ? file_->shown : file_->bytes.size(); }
  bool still_at_path() override { return files_.named.contains(path_) && files_.named.at(path_) == file_; }
  void append(std::string_view bytes) override { file_->bytes += bytes; }
  void sync() override { file_->shown = file_->synced = file_->bytes.size(); }

 private:
  const MemoryFiles& files_;
  std::string path_;
  std::shared_ptr<MemoryFiles::File> file_;
  bool is_for_reading_;
};

}  // namespace

std::optional<std::vector<std::string>> MemoryFiles::list(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& [path, file] : named) {
    if (path.starts_with(folder + "/")) names.push_back(path.substr(folder.size() + 1));
  }
  return names;
}

std::unique_ptr<ReadableFile> MemoryFiles::open_read(const std::string& path) {
  return named.contains(path) ? std::make_unique<OpenMemoryFile>(*this, path, true) : nullptr;
}

std::unique_ptr<AppendableFile> MemoryFiles::open_append(const std::string& path) {
  if (!named.contains(path)) create(path).assign("");
  return std::make_unique<OpenMemoryFile>(*this, path, false);
}

void MemoryFiles::replace_durably(const std::string& path, std::string_view content) {
  create(path).assign(std::string(content));
}

void MemoryFiles::remove(const std::string& path, bool is_reused) {
  if (is_reused) reused_ = named.at(path);
  named.erase(path);
}

MemoryFiles::File& MemoryFiles::create(const std::string& path) {
  return *(named[path] = reused_ ? std::move(reused_) : std::make_shared<File>());
}

}  // namespace trailkeep::test
