#include "trailkeep/base/lock_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include "trailkeep/base/error.h"
#include "trailkeep/base/files.h"

namespace trailkeep {

Descriptor lock_file(const std::string& path) {
  real_files().make_folders(folder_of(path));
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) fail(errors::kGroupRunning, "another process is running, and holds {}", path);
  fail_on_file("lock", path);
}

}  // namespace trailkeep
