#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trailkeep::test {

// A folder that is removed with all in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  // Makes the folders on the way, and returns the file's path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

std::string contents_of(const std::string& path);

std::string source_path(std::string_view relative);
// Of a program that the build made.
std::string program_path(std::string_view name);

// A file in the folder `shared` beside the checkout, which holds other people's files. Without it a test
// skips, as in `if (!path) GTEST_SKIP() << kNoShared;`. Under CI its absence throws.
std::optional<std::string> shared_path(std::string_view relative);
inline constexpr const char* kNoShared = "needs files that GoldenGate wrote, in ../shared";

}  // namespace trailkeep::test
