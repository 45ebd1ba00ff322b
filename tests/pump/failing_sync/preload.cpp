// Loaded with LD_PRELOAD, this makes one fsync fail as Linux does: the next succeeds, and writes nothing.
//
// It strikes at the first sync of the path in FAIL_SYNC_OF after the file FAIL_SYNC_TRIGGER has appeared.
// What was not synced then turns to zeros, at once or, under FAIL_SYNC_CACHED, at the next sync unless it has
// been written again. A folder loses the name that it got last in the same way.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string>

namespace {

namespace fs = std::filesystem;

struct Victim {
  std::recursive_mutex mutex;
  const std::string path = std::getenv("FAIL_SYNC_OF");
  off_t synced_bytes = 0;
  off_t lost_up_to = 0;
  std::string newest_name;
  std::string lost_name;
};

Victim& victim() {
  static auto* const kOnly = new Victim;  // threads may outlive the destructors
  return *kOnly;
}

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string path_of(int descriptor) {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

void lose(Victim& it) {
  if (!it.lost_name.empty()) unlink(it.lost_name.c_str());
  it.lost_name.clear();
  if (it.lost_up_to <= it.synced_bytes) return;
  const std::string zeros(static_cast<size_t>(it.lost_up_to - it.synced_bytes), '\0');
  const int file = open(it.path.c_str(), O_WRONLY | O_CLOEXEC);
  next<decltype(pwrite)>("pwrite")(file, zeros.data(), zeros.size(), it.synced_bytes);
  close(file);
  it.lost_up_to = 0;
}

void note_written_from(int descriptor, off_t offset) {
  Victim& it = victim();
  const std::lock_guard lock(it.mutex);
  if (offset == it.synced_bytes && path_of(descriptor) == it.path) it.lost_up_to = 0;
}

}  // namespace

extern "C" {

int fsync(int descriptor) {
  Victim& it = victim();
  const std::lock_guard lock(it.mutex);
  const std::string path = path_of(descriptor);
  struct stat status {};
  fstat(descriptor, &status);
  const off_t size = S_ISDIR(status.st_mode) ? 0 : status.st_size;
  const bool has_news = S_ISDIR(status.st_mode) ? !it.newest_name.empty() : size > it.synced_bytes;
  if (path == it.path && has_news && unlink(std::getenv("FAIL_SYNC_TRIGGER")) == 0) {
    it.lost_up_to = size;
    it.lost_name = it.newest_name;
    if (std::getenv("FAIL_SYNC_CACHED") == nullptr) lose(it);
    errno = EIO;
    return -1;
  }
  if (path == it.path || path == it.path + ".new") {
    lose(it);
    it.synced_bytes = size;
    it.newest_name.clear();
  }
  return next<decltype(fsync)>("fsync")(descriptor);
}

ssize_t pwrite(int descriptor, const void* bytes, size_t count, off_t offset) {
  note_written_from(descriptor, offset);
  return next<decltype(pwrite)>("pwrite")(descriptor, bytes, count, offset);
}

int ftruncate(int descriptor, off_t size) noexcept {
  note_written_from(descriptor, size);
  return next<decltype(ftruncate)>("ftruncate")(descriptor, size);
}

int rename(const char* from, const char* to) noexcept {
  Victim& it = victim();
  const std::lock_guard lock(it.mutex);
  if (fs::absolute(to).parent_path() == it.path) {
    it.newest_name = fs::absolute(to);
    if (it.newest_name == it.lost_name) it.lost_name.clear();
  }
  return next<decltype(rename)>("rename")(from, to);
}
}
