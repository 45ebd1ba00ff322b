#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <regex>

#include "support/scratch.h"
#include "trailkeep/base/exit_code.h"

namespace trailkeep::test {
namespace {

// The second group of each match, by its first.
std::map<std::string, std::string> matches_in(const std::string& file, const std::string& pattern) {
  const std::string text = contents_of(source_path(file));
  const std::regex expression(pattern);
  std::map<std::string, std::string> found;
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end; ++match)
    EXPECT_TRUE(found.emplace((*match)[1], (*match)[2]).second) << (*match)[1] << " is twice in " << file;
  return found;
}

TEST(ErrorCodes, TheRunbookListsEachWithItsExitCode) {
  using enum ErrorCategory;
  const std::map<std::string, ErrorCategory> categories = {
      {"Usage", Usage},         {"Config", Config}, {"Data", Data}, {"TrailMissing", TrailMissing},
      {"Temporary", Temporary}, {"Bug", Bug}};
  auto declared = matches_in("include/trailkeep/base/error_codes.h", R"re(\{"([a-z-]+)",\s+(\w+)\})re");
  ASSERT_GT(declared.size(), 100);
  for (auto& [name, value] : declared)
    value =
        value == "category" ? "" : fmt::format("{} ", static_cast<int>(exit_code_of(categories.at(value))));
  EXPECT_THAT(matches_in("docs/errors.md", R"(\n\| `([a-z-]+)` \| (\d+ |)\|)"),
              testing::ContainerEq(declared));
}

}  // namespace
}  // namespace trailkeep::test
