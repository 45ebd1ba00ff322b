// A retry never undoes a later change without consent.
#include <filesystem>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class RetryConflicts : public OnEachEngine {
 protected:
  RetryConflicts() {
    fixture.db.exec("create table t (id int primary key, a varchar(3), b varchar(20))");
    fixture.yaml("maps:\n  - {source: SHOP.T, target: t, reperror: {default: discard}}\n");
    fixture.commit(1, {insert(t, {1, "a", "b"}), insert(t, {2, "a", "b"})});
  }
  void run_and_widen() {
    ASSERT_THAT(fixture.run(), succeeds());
    fixture.db.exec(
        "create table wide (id int primary key, a varchar(20), b varchar(20)); insert into wide select * "
        "from t; drop table t; alter table wide rename to t");
  }
  Outcome retry() const { return fixture.call({"exceptions", "retry"}, {"--all"}); }
  Lines table() const { return fixture.rows("select * from t order by id"); }

  const trail::TableDef t = keyed_table("SHOP.T", {"A", "B"});
};

TEST_P(RetryConflicts, AnOlderValueWinsOnlyWithConsent) {
  fixture.commit(2, {update(t, {1, "older", kAbsent}), update(t, {2, "older", kAbsent})});
  fixture.commit(3, {update(t, {1, "new", kAbsent}), update(t, {2, kAbsent, "other"})});
  run_and_widen();
  const Outcome refusal = retry();
  EXPECT_THAT(refusal, fails(errors::kRetryFailed, {"conflict: a later change set a in its row", "CSN 3"}));
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--id", "1"}), fails(errors::kRetryFailed));
  EXPECT_EQ(table(), (Lines{"1|new|b", "2|older|other"}));
  EXPECT_THAT(fixture.follow(refusal, "exceptions retry"), succeeds());
  EXPECT_EQ(table(), (Lines{"1|older|b", "2|older|other"}));
}

TEST_P(RetryConflicts, ADismissedChangeIsClosedUnapplied) {
  fixture.commit(2, {update(t, {1, "older", kAbsent})});
  fixture.commit(3, {erase(t, {1, kAbsent, kAbsent}), insert(t, {1, "new", "b"})});
  run_and_widen();
  EXPECT_THAT(fixture.follow(retry(), "exceptions dismiss"), succeeds());
  EXPECT_THAT(retry(), succeeds());
  EXPECT_THAT(fixture.call({"exceptions", "list"}, {"--all"}), succeeds({"dismissed at"}));
  EXPECT_EQ(table(), (Lines{"1|new|b", "2|a|b"}));
}

TEST_P(RetryConflicts, AnInsertDoesNotOutliveATruncate) {
  fixture.commit(2, {insert(t, {3, "older", "b"})});
  fixture.commit(3, {truncate(t)});
  run_and_widen();
  EXPECT_THAT(retry(), fails(errors::kRetryFailed, {"emptied the table"}));
  std::filesystem::remove(fixture.trail_file(0));
  EXPECT_THAT(retry(), fails(errors::kRetryFailed, {"has been emptied since"}));
  EXPECT_EQ(table(), Lines{});
}

TEST_P(RetryConflicts, DiscardsOfOneRowApplyInTheirOrderAlone) {
  fixture.commit(2, {update(t, {1, "first", kAbsent}), update(t, {2, "first", kAbsent})});
  fixture.commit(3, {update(t, {1, "second", kAbsent}), update(t, {2, "second", kAbsent})});
  fixture.close_trail();
  fixture.commit(2, {update(t, {1, "first", kAbsent}), update(t, {2, "first", kAbsent})});
  run_and_widen();
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--id", "4"}), succeeds());
  EXPECT_THAT(retry(), fails(errors::kRetryFailed, {"2: SQL COMPUPDATE on SHOP.T", "not applied: 1"}));
  EXPECT_EQ(table(), (Lines{"1|second|b", "2|second|b"}));
}

TEST_P(RetryConflicts, OnceTheTrailIsPurgedTheBeforeImageDecides) {
  fixture.commit(2,
                 {update(t, {1, "a", "b"}, {1, "older", "b"}), update(t, {2, "a", "b"}, {2, "older", "b"}),
                  insert(t, {3, "older", "b"}), insert(t, {4, "a", "b"}), update(t, {4, "older", kAbsent})});
  fixture.commit(3, {update(t, {1, "new", kAbsent})});
  fixture.close_trail();
  fixture.commit(4, {insert(t, {5, "a", "b"})});
  run_and_widen();
  std::filesystem::remove(fixture.trail_file(0));
  EXPECT_THAT(retry(), fails(errors::kRetryFailed, {"cannot be ruled out", "not applied: 2"}));
  EXPECT_EQ(table(), (Lines{"1|new|b", "2|older|b", "3|older|b", "4|a|b", "5|a|b"}));
}

TEST_P(RetryConflicts, ALaterChangeCountsEvenIfTodaysMapRefusesIt) {
  fixture.commit(2, {update(t, {1, "older", kAbsent})});
  fixture.commit(3, {update(t, {1, "new", "a long text"})});
  ASSERT_THAT(fixture.run(), succeeds());
  fixture.db.exec(
      "drop table t; create table t (id int primary key, a varchar(20), b varchar(3)); insert into t values "
      "(1, 'new', 'cut')");
  EXPECT_THAT(retry(), fails(errors::kRetryFailed, {"may have changed its row"}));
}

RUN_ON_EACH_ENGINE(RetryConflicts);

}  // namespace
}  // namespace trailkeep::test
