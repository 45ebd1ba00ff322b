#include "support/scratch.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <limits>

#include "trailkeep/base/files.h"

namespace trailkeep::test {

namespace fs = std::filesystem;

Scratch::Scratch() : path_(fs::temp_directory_path() / "trailkeep-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
  std::string path = *this / name;
  fs::create_directories(folder_of(path));
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::string contents_of(const std::string& path) {
  auto content = read_file(real_files(), path, std::numeric_limits<size_t>::max());
  if (!content) throw std::runtime_error("no file " + path);
  return std::move(*content);
}

std::string source_path(std::string_view relative) { return join_path(SOURCE_DIR, relative); }

std::string program_path(std::string_view name) { return join_path(BINARY_DIR, name); }

std::optional<std::string> shared_path(std::string_view relative) {
  std::string path = join_path(source_path("../shared"), relative);
  if (fs::exists(path)) return path;
  if (std::getenv("CI") != nullptr) throw std::runtime_error(path + " must exist under CI");
  return std::nullopt;
}

}  // namespace trailkeep::test
