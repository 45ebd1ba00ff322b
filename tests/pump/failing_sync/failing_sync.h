#pragma once

#include <filesystem>

#include "support/process.h"

namespace trailkeep::test {

// Makes one sync of a file or folder fail in a program that is started with launch(); see preload.cpp.
class FailingSync {
 public:
  // Whether reads still find what the disk has lost.
  enum class Cache { Dropped, Kept };

  FailingSync(std::string path, Cache cache) : path_(std::move(path)), cache_(cache) {}

  Launch launch() const {
    Launch launch{{"LD_PRELOAD=" + program_path("libfailing_sync.so"),
                   "ASAN_OPTIONS=verify_asan_link_order=0", "FAIL_SYNC_OF=" + path_,
                   "FAIL_SYNC_TRIGGER=" + folder_ / "trigger"}};
    if (cache_ == Cache::Kept) launch.environment.emplace_back("FAIL_SYNC_CACHED=1");
    return launch;
  }
  void arm() const { folder_.write("trigger", ""); }
  bool strikes() const {
    return eventually([&] { return !std::filesystem::exists(folder_ / "trigger"); });
  }

 private:
  std::string path_;
  Cache cache_;
  Scratch folder_;
};

}  // namespace trailkeep::test
