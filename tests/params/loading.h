#pragma once

#include <gmock/gmock.h>

#include <filesystem>

#include "support/scratch.h"
#include "trailkeep/params/load.h"

namespace trailkeep::params {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A test that runs in a scratch folder.
class Loading : public testing::Test {
 protected:
  Loading() { std::filesystem::current_path(folder_.path()); }
  ~Loading() override { std::filesystem::current_path(previous_); }

  void write(const std::string& name, std::string_view text) const { folder_.write(name, text); }

  ReplicatSpec load(const std::string& name, std::string_view text, const Overrides& overrides = {}) const {
    write(name, text);
    return load_replicat(real_files(), name, overrides);
  }
  // The text begins on line 2.
  ReplicatSpec prm(const std::string& text) const { return load("r.prm", "REPLICAT r\n" + text); }
  ReplicatSpec yaml(const std::string& text) const { return load("g.yaml", "group: g\n" + text); }

  std::string refusal(const std::string& name, std::string_view text) const {
    try {
      load(name, text);
    } catch (const Error& error) {
      EXPECT_EQ(error.category(), ErrorCategory::Config);
      return error.what();
    }
    return "accepted";
  }

  std::filesystem::path previous_ = std::filesystem::current_path();
  test::Scratch folder_;
};

// A file's text, and part of the message that refuses it.
struct Refused {
  std::string text;
  std::string message;
};

inline std::string repeated(std::string_view text, size_t times) {
  std::string out;
  while (times-- > 0) out += text;
  return out;
}

// All that a group says, without the places where it says it.
inline std::string meaning_of(ReplicatSpec group) {
  group.notes.clear();
  return to_yaml(group);
}

}  // namespace trailkeep::params
