// Which values may lose digits, and how.

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class Digits : public OnEachEngine {
 protected:
  Digits() {
    fixture.db.exec("create table t (id int primary key, price decimal(9,2), part decimal(9,2))");
    t.columns.push_back(trail::number_column("PRICE"));
  }

  void map(const std::string& options, const std::string& group = "") {
    fixture.yaml(group + "maps: [{source: S.T, target: t" + options + "}]");
  }
  Lines cents(const std::string& column) const {
    const std::string whole = GetParam() == Engine::MySql ? "signed" : "integer";
    return fixture.rows("select cast(round(" + column + " * 100) as " + whole + ") from t order by id");
  }

  trail::TableDef t = keyed_table("S.T", {});
};

TEST_P(Digits, ASourceValueStopsTheGroupUntilItsMapSaysOtherwise) {
  fixture.commit(1, {insert(t, {1, "10.000"})});
  fixture.commit(2, {insert(t, {2, "10.005"})});
  map("");
  EXPECT_THAT(fixture.call({"check"}), succeeds({"longer than the column's stops the group"}));
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"column price", "excess_digits"}));
  EXPECT_EQ(cents("price"), Lines{"1000"});

  map("", "excess_digits: round\n");
  EXPECT_THAT(fixture.run(), succeeds({"rounded values 1"}));
  fixture.commit(3, {insert(t, {3, "-10.009"})});
  map(", excess_digits: truncate", "excess_digits: round\n");
  EXPECT_THAT(fixture.run(), succeeds({"rounded values 1"}));
  EXPECT_EQ(cents("price"), (Lines{"1000", "1001", "-1000"}));
}

TEST_P(Digits, ASourceValueStaysOneThroughAChoice) {
  fixture.commit(1, {insert(t, {1, "10.005"})});
  for (const std::string copy : {"@AFTER(price)", "@BEFOREAFTER(price)", "@IF(id > 0, price, price / 3)",
                                 "@CASE(id, 1, price, 0)", "@NUMSTR(price)", "@COMPUTE(price)"}) {
    map(", colmap: {price: '0', part: '" + copy + "'}");
    EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"column part", "excess_digits"})) << copy;
  }
  map(", colmap: {price: '@IF(price, 0.125, price)', part: '@IF(id > 1, price, price / 3)'}");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(cents("price"), Lines{"13"});
  EXPECT_EQ(cents("part"), Lines{"334"});
}

TEST_P(Digits, AComputedValueIsRoundedInYamlAndTruncatedInAParameterFile) {
  fixture.db.exec("alter table t add column ratio double precision");
  fixture.commit(1, {insert(t, {1, "2"})});
  map(", colmap: {part: price / 3, ratio: price / 3}");
  EXPECT_THAT(fixture.run(), succeeds());
  fixture.commit(2, {insert(t, {2, "2"})});
  fixture.prm("MAP S.T, TARGET t, COLMAP (USEDEFAULTS, part = @COMPUTE(price / 3));");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(cents("part"), (Lines{"67", "66"}));
  EXPECT_EQ(cents("ratio"), (Lines{"67", "NULL"}));
}

TEST_P(Digits, AKeyIsNeverRounded) {
  const trail::TableDef keyed{"S.K",
                              {trail::as_key(trail::number_column("ID")), trail::varchar_column("V", 9)}};
  fixture.db.exec("create table k (id decimal(9,2), v varchar(9))");
  fixture.commit(
      1, {insert(keyed, {"1.001", "a"}), insert(keyed, {"1.002", "b"}), update(keyed, {"1.002", "c"})});
  for (const std::string options :
       {"", ", insertallrecords: true", ", keycols: [id], colmap: {id: id * 1}"}) {
    fixture.yaml("excess_digits: round\nmaps: [{source: S.K, target: k" + options + "}]");
    EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"a key is never rounded"})) << options;
  }
  EXPECT_EQ(fixture.rows("select * from k"), Lines{});
}

TEST_P(Digits, ASecondOfTheSourceStopsAndOneOfTheCommitIsCut) {
  if (GetParam() == Engine::Sqlite) GTEST_SKIP() << "it keeps nine digits in every column";
  const std::string whole = GetParam() == Engine::MySql ? "datetime" : "timestamp(0)";
  fixture.db.exec("create table w (id int primary key, seen " + whole + ", committed " + whole + ")");
  trail::TableDef times = keyed_table("S.W", {});
  times.columns.push_back(trail::timestamp_column("SEEN"));
  fixture.commit(1, {insert(times, {1, "2026-12-31 23:59:59.9"})}, at("2026-12-31 23:59:58.9"));
  const std::string maps = "maps: [{source: S.W, target: w, colmap: {committed: GGS_TRANS_TIMESTAMP}}]";
  fixture.yaml(maps);
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"column seen", "digits of a second"}));
  fixture.yaml("excess_digits: round\n" + maps);
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select seen, committed from w"), Lines{"2026-12-31 23:59:59|2026-12-31 23:59:58"});
}

RUN_ON_EACH_ENGINE(Digits);

}  // namespace
}  // namespace trailkeep::test
