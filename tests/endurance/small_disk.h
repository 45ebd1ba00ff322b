#pragma once

#include <string>

namespace trailkeep::test {

// Moves a folder's content to a file system in memory, which can be filled. Only this program and those that
// it starts from now on see the change.
class SmallDisk {
 public:
  // It takes the right to mount. Call this first.
  static bool is_possible();

  explicit SmallDisk(std::string folder);
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk();

  void fill() const;
  void make_room() const;

 private:
  std::string folder_;
};

}  // namespace trailkeep::test
