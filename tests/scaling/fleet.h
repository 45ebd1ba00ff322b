#pragma once

#include <fmt/format.h>

#include <filesystem>

#include "fixture/fixture.h"

namespace trailkeep::test {

// Several groups on one fixture's trail and target. Each has a host of its own: a folder with its file, its
// state, and a link by which it sees the trail.
class Fleet : public OnEachEngine {
 protected:
  std::string host_of(const std::string& group) const { return fixture.folder / ("host_" + group); }

  void configure(const std::string& group, const std::string& rest) const {
    std::filesystem::create_directories(host_of(group));
    if (!std::filesystem::is_symlink(host_of(group) + "/mount"))
      std::filesystem::create_directory_symlink(fixture.folder / "dirdat", host_of(group) + "/mount");
    fixture.folder.write("host_" + group + "/group.yaml",
                         fmt::format("group: {}\ntrail: mount/tr\nstate_dir: state\ntarget: {}\n{}", group,
                                     fixture.db.url(), rest));
  }

  Lines command(const std::string& word, const std::string& group, const Lines& options = {}) const {
    Lines words = {program_path("trailkeep"), word, host_of(group) + "/group.yaml"};
    words.insert(words.end(), options.begin(), options.end());
    return words;
  }
  Outcome call(const std::string& word, const std::string& group, const Lines& options = {}) const {
    return run(command(word, group, options));
  }
  Outcome run_once(const std::string& group) const { return call("run", group, {"--once"}); }

  const trail::TableDef t = keyed_table("SHOP.T", {"A", "B"});
};

}  // namespace trailkeep::test
