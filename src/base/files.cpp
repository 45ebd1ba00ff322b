#include "trailkeep/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/error.h"

namespace trailkeep {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kPrivateFile = 0600;
constexpr mode_t kPrivateFolder = 0700;

class RealFile final : public ReadableFile, public AppendableFile {
 public:
  RealFile(Descriptor descriptor, std::string path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_.get(), into.data(), into.size(), static_cast<off_t>(offset)));
    if (count < 0) fail_on_file("read", path_);
    return static_cast<size_t>(count);
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_.get(), bytes.data(), bytes.size()));
      if (count < 0) fail_on_file("write", path_);
      bytes.remove_prefix(static_cast<size_t>(count));
    }
  }

  // The system reports lost writes only once, so the first failure stands.
  void sync() override {
    if (sync_error_ == 0 && fsync(descriptor_.get()) != 0) sync_error_ = errno;
    if (sync_error_ != 0) fail_on_file("sync", path_, sync_error_);
  }

  uint64_t size() override { return static_cast<uint64_t>(status().st_size); }

  bool still_at_path() override {
    const struct stat mine = status();
    struct stat named {};
    return stat(path_.c_str(), &named) == 0 && named.st_dev == mine.st_dev && named.st_ino == mine.st_ino;
  }

 private:
  struct stat status() const {
    struct stat result {};
    if (fstat(descriptor_.get(), &result) != 0) fail_on_file("examine", path_);
    return result;
  }

  Descriptor descriptor_;
  std::string path_;
  int sync_error_ = 0;
};

std::unique_ptr<RealFile> open_or_fail(const std::string& path, int flags) {
  Descriptor descriptor(open(path.c_str(), flags | O_CLOEXEC, kPrivateFile));
  if (!descriptor) fail_on_file("open", path);
  return std::make_unique<RealFile>(std::move(descriptor), path);
}

// A new name is durable only once its folder is synced.
void sync_folder_of(const std::string& path) {
  open_or_fail(folder_of(path), O_RDONLY | O_DIRECTORY)->sync();
}

// A later sync of the folder would succeed and write nothing, so a new name is taken back if this one fails.
void sync_new_name(const std::string& path) {
  try {
    sync_folder_of(path);
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove(path, ignored);
    throw;
  }
}

bool is_new_name(const std::string& path) { return access(path.c_str(), F_OK) != 0 && errno == ENOENT; }

class RealFileSystem final : public FileSystem {
 public:
  std::optional<std::vector<std::string>> list(const std::string& folder) override {
    std::error_code error;
    std::vector<std::string> names;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      names.push_back(entry->path().filename());
    }
    if (error == std::errc::no_such_file_or_directory) return std::nullopt;
    if (error) fail_on_file("list", folder, error.value());
    return names;
  }

  std::unique_ptr<ReadableFile> open_read(const std::string& path) override {
    Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (descriptor) return std::make_unique<RealFile>(std::move(descriptor), path);
    if (errno != ENOENT) fail_on_file("open", path);
    return nullptr;
  }

  std::unique_ptr<AppendableFile> open_append(const std::string& path) override {
    const auto sync_name = is_new_name(path) ? sync_new_name : sync_folder_of;
    auto file = open_or_fail(path, O_WRONLY | O_CREAT | O_APPEND);
    sync_name(path);
    return file;
  }

  void replace_durably(const std::string& path, std::string_view content) override {
    const std::string draft = path + ".new";
    const auto file = open_or_fail(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file->append(content);
    file->sync();
    const auto sync_name = is_new_name(path) ? sync_new_name : sync_folder_of;
    if (rename(draft.c_str(), path.c_str()) != 0) fail_on_file("replace", path);
    sync_name(path);
  }

  void make_folders(const std::string& path) override {
    fs::path partial;
    for (const fs::path& part : fs::path(path)) {
      partial /= part;
      if (mkdir(partial.c_str(), kPrivateFolder) == 0) {
        sync_new_name(partial);
      } else if (errno != EEXIST) {
        fail_on_file("make the folder", partial);
      }
    }
  }
};

}  // namespace

void fail_on_file(std::string_view action, const std::string& path, int error) {
  const bool may_pass = error == ENOSPC || error == EDQUOT || error == EIO || error == ESTALE ||
                        error == EMFILE || error == ENFILE || error == ENOMEM || error == ETIMEDOUT;
  fail(may_pass ? errors::kDiskTrouble : errors::kFileAccess, "cannot {} {}: {}", action, path,
       std::generic_category().message(error));
}

FileSystem& real_files() {
  static RealFileSystem files;
  return files;
}

std::optional<std::string> read_file(FileSystem& files, const std::string& path, size_t limit_bytes) {
  const auto file = files.open_read(path);
  if (!file) return std::nullopt;
  std::string content;
  std::string block(size_t{64} << 10, '\0');
  // A device, or a file that grows, has more than its size says.
  for (const uint64_t size = file->size(); const size_t count = file->read_at(content.size(), block);) {
    if (std::max<uint64_t>(size, content.size() + count) > limit_bytes) {
      fail(errors::kFileTooLarge, "{} is larger than the limit of {} bytes", path, limit_bytes);
    }
    content.append(block, 0, count);
  }
  return content;
}

std::string join_path(std::string_view folder, std::string_view path) {
  return folder == "." ? std::string(path) : (fs::path(folder) / path).string();
}

std::string folder_of(std::string_view path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

}  // namespace trailkeep
