#pragma once

#include <string>

#include "event_loop.h"
#include "trailkeep/base/descriptor.h"

namespace trailkeep::daemon {

// Calls back as soon as a trail's folder changes, and once a second in any case: inotify does not see what
// another host writes to a network file system.
class TrailWatch {
 public:
  TrailWatch(EventLoop& loop, const std::string& trail, const EventLoop::Handler& on_change);

 private:
  void watch_folder() const;

  std::string folder_;
  Descriptor inotify_;
};

}  // namespace trailkeep::daemon
