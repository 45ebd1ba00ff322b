#include "trail_watch.h"

#include <sys/inotify.h>

#include <array>

#include "trailkeep/base/files.h"

namespace trailkeep::daemon {

TrailWatch::TrailWatch(EventLoop& loop, const std::string& trail, const EventLoop::Handler& on_change)
    : folder_(folder_of(trail)), inotify_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  if (!inotify_) fail_on_file("watch", folder_);
  watch_folder();
  loop.on_readable(inotify_.get(), [this, on_change] {
    std::array<char, 4096> events{};
    while (read(inotify_.get(), events.data(), events.size()) > 0) {
    }
    on_change();
  });
  loop.every(std::chrono::seconds(1), [this, on_change] {
    watch_folder();
    on_change();
  });
}

// The folder may not be there yet, or may be made again, so this is repeated and its failure is no error.
void TrailWatch::watch_folder() const {
  inotify_add_watch(inotify_.get(), folder_.c_str(), IN_MODIFY | IN_CREATE | IN_MOVED_TO);
}

}  // namespace trailkeep::daemon
