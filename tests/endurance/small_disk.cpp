#include "endurance/small_disk.h"

#include <sched.h>
#include <sys/mount.h>

#include <filesystem>
#include <fstream>
#include <system_error>

#include "support/process.h"

namespace trailkeep::test {
namespace {

void copy_folder(const std::string& from, const std::string& to) {
  const Outcome copied = run({"cp", "--archive", from + "/.", to});
  if (copied.exit_code != 0) throw std::runtime_error(copied.err);
}

}  // namespace

bool SmallDisk::is_possible() {
  return unshare(CLONE_NEWNS) == 0 && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

SmallDisk::SmallDisk(std::string folder) : folder_(std::move(folder)) {
  const Scratch kept;
  copy_folder(folder_, kept.path());
  if (mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=200m") != 0)
    throw std::system_error(errno, std::generic_category(), "cannot mount " + folder_);
  copy_folder(kept.path(), folder_);
}

SmallDisk::~SmallDisk() { umount2(folder_.c_str(), MNT_DETACH); }

void SmallDisk::fill() const {
  const std::string block(size_t{64} << 10, '\0');
  for (std::ofstream ballast(folder_ + "/ballast"); ballast;) ballast << block;
}

void SmallDisk::make_room() const { std::filesystem::remove(folder_ + "/ballast"); }

}  // namespace trailkeep::test
