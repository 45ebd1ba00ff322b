#include "fuzz/target.h"

#include <algorithm>

#include "trailkeep/base/error.h"
#include "trailkeep/base/log.h"

namespace trailkeep::fuzz {
namespace {

std::vector<Target>& added_targets() {
  static std::vector<Target> all;
  return all;
}

class GivenFile final : public ReadableFile {
 public:
  explicit GivenFile(std::string_view content) : content_(content) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    return content_.copy(into.data(), into.size(), std::min<uint64_t>(offset, size()));
  }
  uint64_t size() override { return content_.size(); }
  bool still_at_path() override { return true; }

 private:
  std::string_view content_;
};

}  // namespace

bool Target::accepts(std::string_view input) const {
  log::set_level(log::Level::Error);
  try {
    read(input);
    return true;
  } catch (const Error& error) {
    if (error.category() == ErrorCategory::Bug) throw;
    return false;
  }
}

const std::vector<Target>& targets() { return added_targets(); }

bool add_target(Target target) {
  added_targets().push_back(std::move(target));
  return true;
}

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error(fmt::format("it is not true that {}", promise));
}

void must_accept(std::string_view what, const std::function<void()>& reading) try {
  reading();
} catch (const Error& error) {
  throw std::logic_error(fmt::format("{} cannot be read back: {}", what, error.what()));
}

std::vector<std::string_view> parts_of(std::string_view input) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; (end = input.find(kNextPart)) != std::string_view::npos;) {
    parts.push_back(input.substr(0, end));
    input.remove_prefix(end + kNextPart.size());
  }
  parts.push_back(input);
  return parts;
}

std::optional<std::vector<std::string>> GivenFiles::list(const std::string& /*folder*/) {
  std::vector<std::string> names;
  names.reserve(contents.size());
  for (const auto& file : contents) names.push_back(file.first);
  return names;
}

std::unique_ptr<ReadableFile> GivenFiles::open_read(const std::string& path) {
  const auto found = contents.find(path);
  return found == contents.end() ? nullptr : std::make_unique<GivenFile>(found->second);
}

std::unique_ptr<AppendableFile> GivenFiles::open_append(const std::string& path) {
  throw std::logic_error("a parser writes to " + path);
}

void GivenFiles::replace_durably(const std::string& path, std::string_view /*content*/) { open_append(path); }

void GivenFiles::make_folders(const std::string& path) { open_append(path); }

}  // namespace trailkeep::fuzz
