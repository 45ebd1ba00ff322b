// A filter selects the rows of a replica and of managed history, and judges the records of any other table.
#include <fmt/format.h>

#include "replica_fixture.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class RowFilters : public ReplicaFixture {
 protected:
  void SetUp() override {
    fixture.db.exec("create table t (id int primary key, a varchar(20), b varchar(20))");
  }
  void replica(const std::string& more = "", const std::string& where = "a = 'OPEN'") {
    fixture.yaml("maps:\n  - {source: SHOP.T, target: t, where: \"" + where + "\"" + more + "}\n");
  }
  void history(const std::string& more = "") {
    fixture.yaml("maps:\n  - {source: SHOP.T, history: h, where: \"a = 'OPEN'\"" + more + "}\n");
  }
  Lines recorded() const { return fixture.rows("select _op, _image, id, a, b from h order by _seq"); }
  void write_moves() {
    fixture.commit(1, {insert(t, {1, "OPEN", "x"}), insert(t, {2, "NEW", "secret"})});
    fixture.commit(2, {update(t, {1, "OPEN", "x"}, {1, "DONE", "secret"}),
                       update(t, {2, "NEW", "secret"}, {2, "OPEN", "y"})});
    fixture.commit(3, {erase(t, {1, "DONE", "secret"})});
  }
};
RUN_ON_EACH_ENGINE(RowFilters);

TEST_P(RowFilters, AnUpdateOutOfTheFilterDeletesAndOneIntoItInserts) {
  replica();
  write_moves();
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), Lines{"2|OPEN|y"});
}

TEST_P(RowFilters, HistoryRecordsOnlyTheVersionsThatItSelects) {
  history();
  write_moves();
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(recorded(), (Lines{"insert|after|1|OPEN|x", "delete|before|1|OPEN|x", "insert|after|2|OPEN|y"}));
  EXPECT_EQ(fixture.rows("select id from h_current"), Lines{"2"});
  EXPECT_THAT(fixture.call({"verify"}, {"--against-trail"}), succeeds());
}

TEST_P(RowFilters, AReplicaNeedsNoBeforeImages) {
  replica();
  fixture.commit(1, {insert(t, {1, "OPEN", "x"}), insert(t, {2, "NEW", "x"}), insert(t, {3, "OPEN", "x"}),
                     insert(t, {4, "NEW", "x"}), insert(t, {5, "OPEN", "x"})});
  fixture.commit(2, {update(t, {1, "DONE", kAbsent}), update(t, {2, "OPEN", "y"}),
                     update(t, {3, kAbsent, "z"}), update(t, {4, kAbsent, "z"})});
  fixture.commit(3, {erase(t, {1, kAbsent, kAbsent}), erase(t, {5, kAbsent, kAbsent})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), (Lines{"2|OPEN|y", "3|OPEN|z"}));
  fixture.commit(4, {update(t, {4, "OPEN", kAbsent})});
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"does not carry all of its columns", "CSN 4"}));
}

TEST_P(RowFilters, ATestForNullDoesNotTakeAnAbsentColumnForAValue) {
  replica("", "b = @NULL");
  fixture.commit(1, {insert(t, {1, "x", kNull}), insert(t, {2, "x", kNull})});
  fixture.commit(2, {update(t, {1, "y", kAbsent}), erase(t, {2, kAbsent, kAbsent})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), Lines{"1|y|NULL"});
}

TEST_P(RowFilters, ARowThatAnotherFilterPutThereIsNotDeleted) {
  replica();
  fixture.db.exec("insert into t values (7, 'THEIRS', 'x')");
  fixture.commit(1, {update(t, {7, "THEIRS", "y"})});
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"filter_each: record"}));
  replica(", filter_each: record");
  ASSERT_THAT(fixture.run(), succeeds({"filtered 1"}));
  EXPECT_EQ(table(), Lines{"7|THEIRS|x"});
}

TEST_P(RowFilters, ARowThatWasKeptWhenItLeftComesBackAsAnUpdate) {
  replica(", ignore: [deletes]");
  write_moves();
  fixture.commit(
      4, {update(t, {2, "OPEN", "y"}, {2, "DONE", "y"}), update(t, {2, "DONE", "y"}, {2, "OPEN", "z"})});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), (Lines{"1|OPEN|x", "2|OPEN|z"}));
}

TEST_P(RowFilters, WithoutBeforeImagesHistoryLooksTheRowUp) {
  history();
  const auto key_alone = [&](int id) { return erase(t, {id, kAbsent, kAbsent}); };
  fixture.commit(1, {key_alone(9), insert(t, {1, "OPEN", "x"}), insert(t, {2, "NEW", "secret"}),
                     insert(t, {3, "OPEN", "x"})});
  fixture.commit(
      2, {update(t, {1, "DONE", "secret"}), update(t, {2, kAbsent, "secret"}), update(t, {3, kAbsent, "y"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.commit(3, {key_alone(1), key_alone(2), move(3, 4)});
  fixture.commit(4, {update(t, {4, kAbsent, "z"}), key_alone(4), insert(t, {5, "OPEN", "x"}), truncate(t),
                     insert(t, {5, "NEW", "secret"}), key_alone(5)});
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(recorded(),
            (Lines{"insert|after|1|OPEN|x", "insert|after|3|OPEN|x", "delete|before|1|NULL|NULL",
                   "update|after|3|NULL|y", "update|before|3|NULL|NULL", "update|after|4|NULL|NULL",
                   "update|after|4|NULL|z", "delete|before|4|NULL|NULL", "insert|after|5|OPEN|x",
                   "truncate|after|NULL|NULL|NULL"}));
  EXPECT_THAT(fixture.call({"verify"}, {"--against-trail"}), succeeds());

  fixture.commit(5, {insert(t, {6, "NEW", "x"}), update(t, {6, "OPEN", kAbsent})});
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"does not carry all of its columns"}));
}

TEST_P(RowFilters, ARenumberedRowIsNotTakenForTheOneThatTheFilterHides) {
  replica();
  fixture.commit(1, {insert(t, {1, "OPEN", "x"}), insert(t, {2, "NEW", "y"})});
  fixture.commit(2, {move(1, 2), move(2, 3)});
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"moved to the same key"}));
  EXPECT_EQ(table(), Lines{"1|OPEN|x"});
}

TEST_P(RowFilters, ARowThatEntersAtATakenKeyWaitsInAReplicaAndStopsHistory) {
  fixture.commit(1, {insert(t, {1, "NEW", "x"}), insert(t, {2, "OPEN", "y"})});
  fixture.commit(
      2, {update(t, {1, "NEW", "x"}, {2, "OPEN", "x"}), update(t, {2, "OPEN", "y"}, {3, "OPEN", "y"})});
  replica();
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(table(), (Lines{"2|OPEN|x", "3|OPEN|y"}));
  fixture.folder.write("g.yaml", "group: h\nmaps: [{source: SHOP.T, history: h, where: \"a = 'OPEN'\"}]");
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"moved to the same key"}));
}

TEST_P(RowFilters, ARowThatLeavesIsMarkedAsDeletedWithoutItsNewValues) {
  fixture.db.exec("alter table t add op varchar(20)");
  replica(", updatedeletes: true, colmap: {op: \"@GETENV('GGHEADER', 'OPTYPE')\"}");
  write_moves();
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select * from t order by id"), (Lines{"1|OPEN|x|DELETE", "2|OPEN|y|INSERT"}));
}

TEST_P(RowFilters, ABadValueInARowThatIsLeftOutIsNoError) {
  replica(", reperror: {default: discard}");
  fixture.commit(1, {insert(t, {1, "NEW", raw("secret\xFF")})});
  ASSERT_THAT(fixture.run(), succeeds({"filtered 1"}));
  EXPECT_EQ(fixture.value("select count(*) from " + fixture.own_table("exceptions")), "0");
}

TEST_P(RowFilters, AConditionOnTheRecordMovesNoRow) {
  replica("", "a = 'OPEN' AND (@BEFORE(b) = @ABSENT OR @BEFORE(b) <> b)");
  fixture.commit(1, {insert(t, {1, "OPEN", "x"}), update(t, {1, "OPEN", "x"}, {1, "OPEN", "y"}),
                     update(t, {1, "OPEN", "y"}, {1, "OPEN", "y"})});
  ASSERT_THAT(fixture.run(), succeeds({"filtered 1"}));
  EXPECT_EQ(table(), Lines{"1|OPEN|y"});
}

TEST_P(RowFilters, RangesOfTheKeyHandARowOver) {
  std::vector<Edit> inserts;
  std::vector<Edit> moves;
  for (int id = 1; id <= 12; ++id) {
    inserts.push_back(insert(t, {id, std::to_string(id), "b"}));
    moves.push_back(update(t, {id, std::to_string(id), "b"}, {id + 100, kAbsent, kAbsent}));
  }
  fixture.commit(1, inserts);
  fixture.commit(2, moves);
  replica();
  for (const char* number : {"1", "2"}) {
    fixture.folder.write("g.yaml",
                         fmt::format("group: g{0}\nmaps:\n"
                                     "  - {{source: SHOP.T, target: t, filter: \"@RANGE({0}, 2)\"}}\n"
                                     "  - {{source: SHOP.T, history: h{0}, filter: \"@RANGE({0}, 2)\"}}\n",
                                     number));
    ASSERT_THAT(fixture.run(), succeeds());
    EXPECT_THAT(fixture.call({"verify"}, {"--against-trail"}), succeeds());
  }
  EXPECT_EQ(fixture.value("select count(*), min(id) from t"), "12|101");
  EXPECT_EQ(
      fixture.rows("select id, a, b from h1_current union all select id, a, b from h2_current order by id"),
      table());
}

TEST_P(RowFilters, AParameterFileAndItsConversionJudgeEachRecord) {
  write_moves();
  fixture.db.exec("create table log (id int, a varchar(20), b varchar(20), third decimal(4, 2))");
  const auto outcome = [&] {
    EXPECT_THAT(fixture.run(), succeeds());
    Lines rows = fixture.rows("select id, a, b, 0 from t union all select * from log order by 1, 4");
    fixture.db.exec("delete from t; delete from log");
    return rows;
  };
  fixture.prm(
      "REPERROR (1403, IGNORE)\nMAP SHOP.T, TARGET t, WHERE (a = 'OPEN');\n"
      "MAP SHOP.T, TARGET log, INSERTALLRECORDS, WHERE (a = 'OPEN'), COLMAP (USEDEFAULTS, third = id / 3);");
  const Outcome converted = fixture.call({"convert"});
  ASSERT_THAT(converted, succeeds({"filter_each: record"}));
  const Lines by_prm = outcome();
  ASSERT_EQ(by_prm.size(), 3);
  EXPECT_THAT(by_prm[0], testing::StartsWith("1|OPEN|x|0"));
  EXPECT_THAT(fmt::format("{}", fmt::join(by_prm, " ")), Not(HasSubstr("secret")));

  fixture.yaml("");
  std::string yaml = converted.out;
  fixture.folder.write("g.yaml", yaml.replace(yaml.find("group: g"), 8, "group: converted"));
  ASSERT_THAT(fixture.call({"forget"}, {"g", "--yes"}), succeeds());
  EXPECT_EQ(outcome(), by_prm);
}

}  // namespace
}  // namespace trailkeep::test
