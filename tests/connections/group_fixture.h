#pragma once

#include <fmt/core.h>

#include "fixture/fixture.h"

namespace trailkeep::test {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// A fixture whose trail has one row of SHOP.T, and whose group keeps its history in `h`.
class GroupFixture : public Fixture {
 public:
  template <typename Where>
  explicit GroupFixture(Where&& where) : Fixture(where) {
    yaml("maps: [{source: SHOP.T, history: h}]");
    commit(1, {insert(table, {1, "secret"})});
  }

  // As call(), at another URL.
  Outcome call_at(const std::string& url, const Lines& words, const Lines& options = {},
                  const Launch& launch = {}) const {
    return test::run(command_at(url, words, options), launch);
  }
  Outcome run_at(const std::string& url, const Launch& launch = {}) const {
    return call_at(url, {"run"}, {"--once"}, launch);
  }
  Lines command_at(const std::string& url, const Lines& words, const Lines& options = {}) const {
    Lines all = command(words, options);
    std::ranges::replace(all, db.url(), url);
    return all;
  }

  // Runs, as the administrator, each statement that ends a line of `text` and starts with `verb`.
  void follow_advice(const std::string& text, const std::string& verb) const {
    for (size_t at = 0; (at = text.find(": " + verb + " ", at)) != std::string::npos; ++at)
      db.exec(text.substr(at + 2, text.find('\n', at) - at - 2));
  }

  const trail::TableDef table = keyed_table("SHOP.T", {"A"});
};

inline bool has_logged(const Process& process, const std::string& piece) {
  return eventually([&] { return process.err_so_far().find(piece) != std::string::npos; });
}

}  // namespace trailkeep::test
