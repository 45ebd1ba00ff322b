// The host's files, behind the seams of files.h and disk.h.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/disk.h"

namespace trailkeep {
namespace {

constexpr mode_t kPrivateFile = 0600;
constexpr mode_t kPrivateFolder = 0700;

class RealFile final : public WritableFile {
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
    while (!bytes.empty())
      bytes.remove_prefix(written(TEMP_FAILURE_RETRY(write(descriptor_.get(), bytes.data(), bytes.size()))));
  }

  void write_at(uint64_t offset, std::string_view bytes) override {
    for (size_t done = 0; done < bytes.size();) {
      done += written(TEMP_FAILURE_RETRY(pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done,
                                                static_cast<off_t>(offset + done))));
    }
  }

  void cut_to(uint64_t size) override {
    if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) != 0) fail_on_file("cut", path_);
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
  size_t written(ssize_t count) const {
    if (count < 0) fail_on_file("write", path_);
    return static_cast<size_t>(count);
  }

  struct stat status() const {
    struct stat result {};
    if (fstat(descriptor_.get(), &result) != 0) fail_on_file("examine", path_);
    return result;
  }

  Descriptor descriptor_;
  std::string path_;
  int sync_error_ = 0;
};

Descriptor open_or_fail(const std::string& path, int flags) {
  Descriptor descriptor(open(path.c_str(), flags | O_CLOEXEC, kPrivateFile));
  if (!descriptor) fail_on_file("open", path);
  return descriptor;
}

Descriptor open_if_there(const std::string& path) {
  Descriptor descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!descriptor && errno != ENOENT) fail_on_file("open", path);
  return descriptor;
}

class RealDisk final : public Disk {
 public:
  std::optional<std::vector<std::string>> list(const std::string& folder) override {
    using Entries = std::filesystem::directory_iterator;
    std::error_code error;
    std::vector<std::string> names;
    for (Entries entry(folder, error); !error && entry != Entries(); entry.increment(error))
      names.push_back(entry->path().filename());
    if (error == std::errc::no_such_file_or_directory) return std::nullopt;
    if (error) fail_on_file("list", folder, error.value());
    return names;
  }

  std::unique_ptr<ReadableFile> open_read(const std::string& path) override {
    Descriptor descriptor = open_if_there(path);
    return descriptor ? std::make_unique<RealFile>(std::move(descriptor), path) : nullptr;
  }

  std::unique_ptr<WritableFile> open_write(const std::string& path, Opening opening) override {
    const int flags = opening == Opening::Edit
                          ? O_RDWR
                          : O_WRONLY | O_CREAT | (opening == Opening::Append ? O_APPEND : O_TRUNC);
    return std::make_unique<RealFile>(open_or_fail(path, flags), path);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (::rename(from.c_str(), to.c_str()) != 0) fail_on_file("replace", to);
  }

  void try_to_remove(const std::string& path) override {
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }

  bool make_folder(const std::string& path) override {
    if (mkdir(path.c_str(), kPrivateFolder) == 0) return true;
    if (errno != EEXIST) fail_on_file("make the folder", path);
    return false;
  }

  void sync_folder(const std::string& path) override {
    RealFile(open_or_fail(path, O_RDONLY | O_DIRECTORY), path).sync();
  }

  std::error_code sync_for_reader(const std::string& path) override {
    const Descriptor descriptor = open_if_there(path);
    if (!descriptor || fdatasync(descriptor.get()) == 0 || errno == EINVAL || errno == EROFS) return {};
    return {errno, std::generic_category()};
  }

  bool is_missing(const std::string& path) override {
    return access(path.c_str(), F_OK) != 0 && errno == ENOENT;
  }

  uint64_t free_bytes(const std::string& path) override {
    struct statvfs disk {};
    if (statvfs(path.c_str(), &disk) != 0) fail_on_file("examine the disk of", path);
    return disk.f_bavail * disk.f_frsize;
  }

 private:
  std::unique_ptr<WritableFile> try_to_lock(const std::string& path) override {
    Descriptor descriptor = open_or_fail(path, O_RDWR | O_CREAT);
    if (flock(descriptor.get(), LOCK_EX | LOCK_NB) == 0)
      return std::make_unique<RealFile>(std::move(descriptor), path);
    if (errno != EWOULDBLOCK) fail_on_file("lock", path);
    return nullptr;
  }
};

}  // namespace

Disk& real_disk() {
  static RealDisk disk;
  return disk;
}

FileSystem& real_files() { return real_disk(); }

}  // namespace trailkeep
