// Groups that split a trail by table or by @RANGE.

#include <algorithm>
#include <csignal>
#include <list>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "fleet.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Groups : public Fleet {
 protected:
  void create_tables(const std::string& suffix) const {
    fixture.db.exec(fmt::format(
        "create table replica{0} (id int primary key, a varchar(100), b varchar(100));"
        "create table whole{0} (id int primary key, a varchar(100), b varchar(100));"
        "create table log{0} (id int, a varchar(100), b varchar(100), csn varchar(20), op varchar(40))",
        suffix));
  }

  static std::string log_map(const std::string& table, const std::string& filter) {
    return fmt::format(R"yaml(  - source: SHOP.T
    target: {}
    insertallrecords: true
    get: [updatebefores, truncates]
    colmap: {{csn: "@GETENV('TRANSACTION', 'CSN')", op: "@GETENV('GGHEADER', 'OPTYPE')"}}
    filter: "{}"
)yaml",
                       table, filter);
  }

  void take_range(const std::string& group, int number, int count) const {
    configure(group, "maps:\n" + log_map("log", fmt::format("@RANGE({}, {}, id)", number, count)));
  }

  void insert_rows(uint64_t csn, int first, int last) {
    std::vector<Edit> edits;
    for (int id = first; id <= last; ++id) edits.push_back(insert(t, {id, "a", "b"}));
    fixture.commit(csn, edits);
  }

  Lines sorted_rows(const std::string& sql) const {
    Lines rows = fixture.rows(sql);
    std::ranges::sort(rows);
    return rows;
  }

  // What these groups' managed histories hold between them.
  Lines as_of(const Lines& groups, uint64_t csn) const {
    Lines rows;
    for (const std::string& group : groups) {
      const Outcome outcome = call("asof", group, {"SHOP.T", "--csn", std::to_string(csn), "--json"});
      EXPECT_THAT(outcome, succeeds());
      std::istringstream text(outcome.out);
      for (std::string line; std::getline(text, line);) rows.push_back(line);
    }
    std::ranges::sort(rows);
    return rows;
  }

  // Inserts, sparse and whole updates and deletes, on few keys.
  void add_random_work(int transactions) {
    for (int i = 0; i < transactions; ++i) {
      std::vector<Edit> edits;
      for (auto changes = 1 + random() % 6; changes > 0; --changes) {
        const trail::TableDef& table = random() % 4 == 0 ? u : t;
        const auto id = static_cast<int>(random() % 60);
        const std::string value = std::to_string(random());
        if (standing.emplace(&table, id).second) {
          edits.push_back(insert(table, {id, value, value}));
        } else if (random() % 4 == 0) {
          standing.erase({&table, id});
          edits.push_back(erase(table, {id, kAbsent, kAbsent}));
        } else {
          edits.push_back(random() % 2 == 0 ? update(table, {id, kAbsent, value})
                                            : update(table, {id, kAbsent, kAbsent}, {id, value, kNull}));
        }
      }
      fixture.commit(++last_csn, edits);
    }
  }

  const trail::TableDef u = keyed_table("SHOP.U", {"A", "B"});
  std::mt19937 random{8};
  std::set<std::pair<const trail::TableDef*, int>> standing;
  uint64_t last_csn = 0;
};
RUN_ON_EACH_ENGINE(Groups);

TEST_P(Groups, ARangeThatStartsLaterAndWritesFirstIsNoSecondCopy) {
  create_tables("");
  for (int number = 1; number <= 3; ++number) take_range(fmt::format("r{}", number), number, 3);
  fixture.commit(1, {insert(u, {1, "a", "b"})});
  ASSERT_THAT(run_once("r3"), succeeds());
  Process second(command("run", "r2"));
  const auto reaches = [&](const std::string& csn) {
    const std::string sql = "select csn from " + fixture.own_table("checkpoint") + " where group_name = 'r2'";
    return eventually([&] { return fixture.value_so_far(sql) == csn; });
  };
  ASSERT_TRUE(reaches("1")) << second.err_so_far();

  second.signal(SIGSTOP);
  insert_rows(2, 1, 30);
  EXPECT_THAT(run_once("r1"), succeeds());
  second.signal(SIGCONT);
  ASSERT_TRUE(reaches("2")) << second.err_so_far();
  ASSERT_THAT(run_once("r3"), succeeds());
  EXPECT_THAT(fixture.rows("select count(*), count(distinct id) from log"), testing::ElementsAre("30|30"));
}

TEST_P(Groups, StartedTogetherAndKilledAtRandomGiveTheRowsOfOne) {
  const auto maps_of_t = [](const std::string& suffix, const std::string& history,
                            const std::string& filter) {
    return fmt::format(
               "  - {{source: SHOP.T, target: replica{0}, filter: \"{2}\"}}\n"
               "  - {{source: SHOP.T, history: {1}, filter: \"{2}\"}}\n",
               suffix, history, filter) +
           log_map("log" + suffix, filter);
  };
  create_tables("");
  create_tables("_of_one");
  const Lines ranges = {"r1", "r2", "r3"};
  const std::string small_batches = "grouptransops: 8\nmaps:\n";
  for (size_t i = 0; i < ranges.size(); ++i)
    configure(ranges[i],
              small_batches + maps_of_t("", "h_" + ranges[i], fmt::format("@RANGE({}, 3)", i + 1)));
  configure("table", small_batches + "  - {source: SHOP.U, target: whole}\n");
  configure("one",
            "maps:\n  - {source: SHOP.U, target: whole_of_one}\n" + maps_of_t("_of_one", "h_one", "1 = 1"));
  fixture.writer({.file_bytes = 20'000});
  add_random_work(50);

  const Lines names = {"r1", "r2", "r3", "table"};
  std::map<std::string, std::optional<Process>> running;
  for (const std::string& name : names) running[name].emplace(command("run", name));
  const auto progress_of = [&](const std::string& name) {
    return fixture.value_so_far(
        fmt::format("select csn from {} where group_name = '{}'", fixture.own_table("checkpoint"), name));
  };
  for (int round = 0; round < 12; ++round) {
    const std::string& name = names[random() % names.size()];
    const std::string before = progress_of(name);
    add_random_work(25);
    // Some die as they start, and the others amid their work.
    if (round % 3 != 2) {
      ASSERT_TRUE(eventually([&] { return progress_of(name) != before; })) << running[name]->err_so_far();
    }
    running[name]->signal(SIGKILL);
    EXPECT_THAT(running[name]->wait(), exits(128 + SIGKILL));
    running[name].emplace(command("run", name));
  }
  for (const std::string& name : names) {
    ASSERT_TRUE(eventually([&] { return progress_of(name) == std::to_string(last_csn); }))
        << running[name]->err_so_far();
  }
  running.clear();
  ASSERT_THAT(run_once("one"), succeeds());

  for (const std::string table : {"replica", "whole", "log"}) {
    EXPECT_THAT(sorted_rows("select * from " + table),
                testing::AllOf(testing::Eq(sorted_rows("select * from " + table + "_of_one")),
                               Not(testing::IsEmpty())));
  }
  const std::string images = "select _csn, _op, _image, _absent, id, a, b from ";
  EXPECT_EQ(sorted_rows(fmt::format("{0}h_r1 union all {0}h_r2 union all {0}h_r3", images)),
            sorted_rows(images + "h_one"));
  EXPECT_EQ(as_of(ranges, last_csn / 2), as_of({"one"}, last_csn / 2));
  for (const std::string& name : ranges) EXPECT_THAT(call("verify", name, {"--against-trail"}), succeeds());
}

TEST_P(Groups, OnlyOneOfThoseThatWantAManagedTableGetsIt) {
  insert_rows(1, 1, 10);
  std::list<Process> rivals;
  for (const char* name : {"a", "b", "c", "d"}) configure(name, "maps: [{source: SHOP.T, history: h}]\n");
  for (const char* name : {"a", "b", "c", "d"}) rivals.emplace_back(command("run", name, {"--once"}));
  std::vector<Outcome> outcomes;
  for (Process& rival : rivals) outcomes.push_back(rival.wait());
  const auto loses = fails(errors::kHistoryNameTaken);
  EXPECT_THAT(outcomes, testing::UnorderedElementsAre(succeeds(), loses, loses, loses));
  EXPECT_EQ(fixture.value("select count(*) from h"), "10");
}

TEST_P(Groups, OwnHistoryTakesKeyChangesAndTruncatesOnce) {
  create_tables("");
  insert_rows(1, 1, 10);
  for (int id = 1; id <= 10; ++id) fixture.commit(1 + id, {update(t, {id, "a", "b"}, {id + 100, "a", "b"})});
  fixture.commit(20, {truncate(t)});
  for (const int number : {1, 2}) {
    take_range(fmt::format("g{}", number), number, 2);
    ASSERT_THAT(run_once(fmt::format("g{}", number)), succeeds());
  }
  EXPECT_EQ(fixture.rows("select count(*), count(id), count(distinct id) from log"), Lines{"31|30|20"});
}

TEST_P(Groups, StopWhereRangesWouldRace) {
  create_tables("");
  insert_rows(1, 1, 10);
  std::vector<Edit> moves;
  for (int id = 1; id <= 10; ++id)
    moves.push_back(update(t, {id, "a", "b"}, {id + 100, "a", std::to_string(id)}));
  fixture.commit(2, moves);
  fixture.commit(3, {update(t, {101, kAbsent, "c"})});
  fixture.commit(4, {truncate(t)});
  struct Case {
    const char* map;
    const char* column;
    const char* csn;
    ErrorCode code;
  };
  int tables = 0;
  for (const auto& [map, column, csn, code] : {Case{"target", "b", "1", errors::kRowChangesRange},
                                               {"target", "a", "1", errors::kNeedsOldValues},
                                               {"target", "id", "4", errors::kSharedTruncate},
                                               {"history", "a", "1", errors::kNeedsOldValues}}) {
    const std::string table = fmt::format("case{}", ++tables);
    const bool is_replica = std::string_view(map) == "target";
    if (is_replica) fixture.db.exec("create table " + table + " (id int primary key, a text, b text)");
    for (const int number : {1, 2}) {
      const std::string name = fmt::format("{}_{}", table, number);
      // The cases share a target, and are not one split.
      configure(
          name,
          fmt::format(
              "allowduptargetmap: true\nmaps: [{{source: SHOP.T, {}: {}, filter: \"@RANGE({}, 2, {})\"}}]\n",
              map, is_replica ? table : name, number, column));
      EXPECT_THAT(call("run", name, {"--once", "--atcsn", csn}), fails(code)) << name;
    }
  }
  EXPECT_EQ(fixture.rows("select count(*), max(id) from case1"), Lines{"10|10"});
}

TEST_P(Groups, ASnapshotNeverRemovesTheRowsOfAnotherRange) {
  create_tables("");
  fixture.writer({.extended = true}).begin_snapshot("1", "snapshot-1", at("2026-01-01"));
  fixture.add({Layout::Load, &t});
  for (int id = 1; id <= 10; ++id) fixture.add(insert(t, {id, "a", "b"}));
  fixture.writer().commit();
  fixture.writer().flush();
  const auto load = [&](int number, const std::string& existing_rows) {
    const std::string name = fmt::format("g{}", number);
    configure(
        name,
        fmt::format(
            "maps: [{{source: SHOP.T, target: replica, existing_rows: {}, filter: \"@RANGE({}, 2)\"}}]\n",
            existing_rows, number));
    return run_once(name);
  };
  ASSERT_THAT(load(1, "replace"), succeeds());
  EXPECT_THAT(load(2, "replace"), fails(errors::kRowsOfOtherGroup, {"existing_rows: keep"}));
  ASSERT_THAT(load(2, "keep"), succeeds());
  EXPECT_EQ(fixture.value("select count(*) from replica"), "10");
}

TEST_P(Groups, AMissingRangeIsShownAndADoubledOneRefused) {
  create_tables("");
  insert_rows(1, 1, 20);
  take_range("first", 1, 2);
  ASSERT_THAT(run_once("first"), succeeds());
  EXPECT_THAT(call("check", "first"), succeeds({"none has @RANGE(2, 2, id) yet"}));

  take_range("second", 1, 2);
  EXPECT_THAT(call("check", "second"), finds(errors::kWrittenTwice, {"group first"}));
  EXPECT_THAT(run_once("second"), fails(errors::kWrittenTwice, {"group first"}));
  take_range("second", 2, 3);
  EXPECT_THAT(call("check", "second"), finds(errors::kRangeSplit));
  EXPECT_THAT(run_once("first"), succeeds());

  take_range("second", 2, 2);
  ASSERT_THAT(run_once("second"), succeeds());
  EXPECT_THAT(call("check", "first").out, Not(HasSubstr("none has")));
  EXPECT_EQ(fixture.rows("select count(*), count(distinct id) from log"), Lines{"20|20"});
}

TEST_P(Groups, ChangeTheirSplitOnlyAtOnePlace) {
  create_tables("");
  take_range("g1", 1, 2);
  take_range("g2", 2, 2);
  insert_rows(1, 1, 20);
  ASSERT_THAT(run_once("g2"), succeeds());
  insert_rows(2, 21, 40);
  ASSERT_THAT(run_once("g1"), succeeds());
  take_range("g1", 1, 3);
  EXPECT_THAT(run_once("g1"), testing::AllOf(fails(errors::kRangeSplit), Not(exits(78, {"DELETE"}))));
  ASSERT_THAT(run_once("g2"), succeeds());
  const std::string rba = fixture.value("select max(rba) from " + fixture.own_table("checkpoint"));

  insert_rows(3, 41, 60);
  Process first(command("run", "g1", {"--once"}));
  ASSERT_TRUE(eventually([&] { return first.err_so_far().find("this one waits") != std::string::npos; }));
  take_range("g2", 2, 3);
  ASSERT_THAT(run_once("g2"), succeeds());
  ASSERT_THAT(first.wait(), succeeds());
  take_range("g3", 3, 3);
  EXPECT_THAT(run_once("g3"), fails(errors::kRangeSplit, {"--extseqno 0 --extrba " + rba}));
  ASSERT_THAT(call("alter", "g3", {"--extseqno", "0", "--extrba", rba, "--yes"}), succeeds());
  ASSERT_THAT(run_once("g3"), succeeds());
  EXPECT_EQ(fixture.rows("select count(*), count(distinct id) from log"), Lines{"60|60"});
}

TEST_P(Groups, TakeOverFromOneGroupOnlyWhereItStopped) {
  create_tables("");
  take_range("whole", 1, 1);
  insert_rows(1, 1, 20);
  ASSERT_THAT(run_once("whole"), succeeds());
  const std::string rba = fixture.value("select rba from " + fixture.own_table("checkpoint"));
  const Lines alter = {"--extseqno", "0", "--extrba", rba, "--yes"};
  const auto names_the_place = testing::AllOf(
      fails(errors::kRangeSplit, {"trailkeep alter", "--extrba " + rba}), Not(exits(78, {"DELETE"})));
  insert_rows(2, 21, 40);
  take_range("g1", 1, 2);
  take_range("g2", 2, 2);
  EXPECT_THAT(run_once("g1"), names_the_place);
  ASSERT_THAT(call("alter", "g1", alter), succeeds());
  Process first(command("run", "g1", {"--once"}));
  ASSERT_TRUE(eventually([&] { return first.err_so_far().find("trailkeep forget") != std::string::npos; }));
  fixture.db.exec("delete from " + fixture.own_table("maps") + " where group_name = 'whole'");
  ASSERT_THAT(first.wait(), succeeds());

  EXPECT_THAT(run_once("g2"), names_the_place);
  ASSERT_THAT(call("alter", "g2", alter), succeeds());
  ASSERT_THAT(run_once("g2"), succeeds());
  EXPECT_EQ(fixture.rows("select count(*), count(distinct id) from log"), Lines{"40|40"});
}

TEST_P(Groups, ManagedHistoryKeepsOneSplit) {
  insert_rows(1, 1, 20);
  const auto keep = [&](const std::string& group, const std::string& range) {
    configure(group, fmt::format("maps: [{{source: SHOP.T, history: h_{}, filter: \"@RANGE({})\"}}]\n", group,
                                 range));
    return run_once(group);
  };
  ASSERT_THAT(keep("g1", "1, 2"), succeeds());
  EXPECT_THAT(keep("g2", "2, 3"), fails(errors::kRangeSplit));
  EXPECT_THAT(keep("g2", "1, 2"), fails(errors::kWrittenTwice));
  ASSERT_THAT(keep("g2", "2, 2"), succeeds());
  EXPECT_THAT(keep("g1", "1, 3"), fails(errors::kRangeSplit, {"@RANGE(1, 3)"}));
  EXPECT_THAT(keep("g1", "1, 2"), succeeds());
  EXPECT_EQ(as_of({"g1", "g2"}, 1).size(), 20);
}

TEST_P(Groups, APurgeLeavesWhatAGroupOnAnotherHostNeeds) {
  create_tables("");
  take_range("quick", 1, 2);
  take_range("slow", 2, 2);
  for (int csn = 1; csn <= 4; ++csn) {
    insert_rows(csn, csn * 10, csn * 10 + 9);
    if (csn == 2) {
      ASSERT_THAT(run_once("slow"), succeeds());
    }
    if (csn < 4) fixture.writer().roll_over();
  }
  ASSERT_THAT(run_once("quick"), succeeds());
  const Lines now = {"--keep", "0 seconds", "--yes"};
  EXPECT_THAT(call("purge", "quick", now), succeeds({"group slow needs it"}));
  EXPECT_FALSE(std::filesystem::exists(fixture.trail_file(0)));

  // It comes back on a host with another path to the trail, and no state.
  std::filesystem::remove_all(host_of("slow") + "/state");
  ASSERT_THAT(call("run", "slow", {"--once", "--trail", fixture.trail_prefix()}), succeeds());
  EXPECT_EQ(fixture.rows("select count(*), count(distinct id) from log"), Lines{"40|40"});
  EXPECT_THAT(call("purge", "quick", now), succeeds());
  EXPECT_FALSE(std::filesystem::exists(fixture.trail_file(2)));
}

}  // namespace
}  // namespace trailkeep::test
