#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "trailkeep/base/files.h"

namespace trailkeep::fuzz {

// One of our parsers, and what is done with its results.
struct Target {
  std::string name;
  // Inputs that it accepts.
  std::vector<std::string> (*seeds)();
  // Refuses an input by throwing Error. Any other exception, and an Error that reports a bug, is a find.
  void (*read)(std::string_view input);

  // False if the input is refused.
  bool accepts(std::string_view input) const;
};

// Those that are linked into this program. Each file of targets/ adds its own.
const std::vector<Target>& targets();
bool add_target(Target target);

// Throws, as a find, unless `holds`.
void require(bool holds, std::string_view promise);
// Turns a refusal within `reading` into a find, for what we wrote ourselves.
void must_accept(std::string_view what, const std::function<void()>& reading);

// An input of several files or messages has this between them.
inline constexpr std::string_view kNextPart = "\n<next>\n";
std::vector<std::string_view> parts_of(std::string_view input);

// Files of the working directory that can only be read. An input names nothing on disk through them.
class GivenFiles final : public FileSystem {
 public:
  std::map<std::string, std::string_view> contents;

  std::optional<std::vector<std::string>> list(const std::string& folder) override;
  std::unique_ptr<ReadableFile> open_read(const std::string& path) override;
  std::unique_ptr<AppendableFile> open_append(const std::string& path) override;
  void replace_durably(const std::string& path, std::string_view content) override;
  void make_folders(const std::string& path) override;
};

}  // namespace trailkeep::fuzz
