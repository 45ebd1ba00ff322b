#pragma once

#include <chrono>
#include <mutex>

#include "trailkeep/history/chain.h"

namespace trailkeep::history {

// A head that was kept outside the database, and where.
struct Witness {
  Head head;
  std::string origin;
};

// Those in the state folder. Read them before the chain, which may grow meanwhile.
std::vector<Witness> read_witnesses(const params::ReplicatSpec& group, FileSystem& files);

// Keeps the chain's head in the state folder and in the log.
class HeadFile {
 public:
  HeadFile(const params::ReplicatSpec& group, FileSystem& files) : group_(group), files_(files) {}
  HeadFile(const HeadFile&) = delete;
  HeadFile& operator=(const HeadFile&) = delete;
  ~HeadFile();

  // Before the first save. A head that is no longer in the chain is evidence, and is set aside for `verify`.
  void check_against(Chain& chain);
  // For any thread.
  void note_committed(const Head& head);
  void save();

 private:
  void write_to_log();

  const params::ReplicatSpec& group_;
  FileSystem& files_;
  std::mutex mutex_;
  Head committed_;
  Head saved_;
  Head logged_;
  std::chrono::steady_clock::time_point logged_at_ = std::chrono::steady_clock::now();
};

}  // namespace trailkeep::history
