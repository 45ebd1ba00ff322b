#pragma once

#include <algorithm>
#include <sstream>

#include "fixture/fixture.h"

namespace trailkeep::test {

// A group that keeps the history of each table SHOP.X in h_x.
class HistoryFixture : public OnEachEngine {
 protected:
  HistoryFixture() { configure(""); }
  void configure(const std::string& settings, const std::string& of_map = "") {
    fixture.yaml(settings + "maps:\n  - source: SHOP.*\n    history: h_*\n" + of_map);
  }

  static Lines sorted(Lines lines) {
    std::ranges::sort(lines);
    return lines;
  }
  static Lines lines_of(const Outcome& outcome) {
    EXPECT_THAT(outcome, succeeds());
    Lines lines;
    std::istringstream text(outcome.out);
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }
  Lines as_of(uint64_t csn, const std::string& table = "SHOP.T", Lines options = {}) const {
    options.insert(options.end(), {table, "--csn", std::to_string(csn), "--json"});
    return sorted(lines_of(fixture.call({"asof"}, options)));
  }
  Outcome verify(const Lines& options = {}) const { return fixture.call({"verify"}, options); }
  static bool is_real_mysql() { return GetParam() == Engine::MySql && !mysql_is_mariadb(); }
  static testing::Matcher<std::string> has_checked_all_it_can() {
    if (is_real_mysql()) return testing::HasSubstr("was not checked: only MariaDB can compare views");
    return testing::Not(testing::HasSubstr("note:"));
  }
  void drop_history_table() const {
    fixture.db.exec(GetParam() == Engine::PostgreSql ? "drop table h_t cascade" : "drop table h_t");
  }

  const trail::TableDef t = keyed_table("SHOP.T", {"A", "B"});
};

}  // namespace trailkeep::test
