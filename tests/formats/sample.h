#pragma once

#include <filesystem>

#include "fixture/fixture.h"

namespace trailkeep::test {

// A copy of what `make-sample` saved of one release. That script shows what is in it.
class Sample : public Scratch {
 public:
  explicit Sample(const std::string& release) {
    std::filesystem::copy(source_path("tests/formats/" + release), path(),
                          std::filesystem::copy_options::recursive);
  }

  // Replaces the first `from` in a file.
  void edit(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = contents_of(*this / name);
    write(name, text.replace(text.find(from), from.size(), to));
  }
};

}  // namespace trailkeep::test
