#include <sys/stat.h>

#include <filesystem>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class ErrorPolicies : public OnEachEngine {
 protected:
  // Of three transactions, the second has a duplicate between two good rows.
  ErrorPolicies() {
    fixture.db.exec(
        "create table t (id int primary key, a varchar(5));"
        "create table failed (id int, a varchar(50), number varchar(9), op varchar(20))");
    fixture.commit(1, {insert(t, {1, "first"})});
    fixture.commit(2, {insert(t, {2, ""}), insert(t, {1, "again"}), insert(t, {3, ""})});
    fixture.commit(3, {insert(t, {4, ""})});
  }
  Lines ids() const { return fixture.rows("select id from t order by id"); }
  Lines exceptions() const {
    return fixture.rows("select id, csn, error_number from " + fixture.own_table("exceptions") +
                        " order by id");
  }

  const trail::TableDef t = keyed_table("SHOP.T", {"A"});
  const std::string into_failed =
      "INSERTALLRECORDS, COLMAP (USEDEFAULTS, number = @GETENV ('LASTERR', 'DBERRNUM'), op = @GETENV "
      "('LASTERR', 'OPTYPE'))";
};
RUN_ON_EACH_ENGINE(ErrorPolicies);

TEST_P(ErrorPolicies, TheDefaultIsToStop) {
  for (const std::string rule : {"", "REPERROR (1403, IGNORE)", "REPERROR (1, RETRYOP MAXRETRIES 2)",
                                 "REPERROR (DEFAULT, EXCEPTION)"}) {
    fixture.prm(rule + "\nMAP SHOP.T, TARGET t;");
    EXPECT_THAT(fixture.run(), fails(errors::kDuplicateKey, {"INSERT on SHOP.T", "CSN 2"})) << rule;
    EXPECT_EQ(ids(), Lines{"1"});
  }
}

TEST_P(ErrorPolicies, ATransactionIsTriedAgainAsOftenAsAsked) {
  fixture.prm("REPERROR (1, TRANSABORT MAXRETRIES 2 DELAYCSECS 1)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.run(), fails(errors::kDuplicateKey, {"again, 1 of 2", "again, 2 of 2", "CSN 2"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(ErrorPolicies, IgnoringIsCountedInTheCheckpoint) {
  fixture.prm("REPERROR (-1, IGNORE)\nMAP SHOP.T, TARGET t;");
  ASSERT_THAT(fixture.run(), succeeds({"errors ignored 1"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4"}));
  EXPECT_THAT(fixture.value("select state from " + fixture.own_table("checkpoint")),
              testing::HasSubstr(R"("errors_ignored":1)"));
}

TEST_P(ErrorPolicies, ADiscardedRowCanBeAppliedAfterItsTrailIsGone) {
  fixture.prm("REPERROR (DEFAULT, DISCARD)\nDISCARDFILE out/g.dsc, APPEND\nMAP SHOP.T, TARGET t;");
  fixture.commit(4, {update(t, {4, "too long"}), erase(t, {9, ""})});
  ASSERT_THAT(fixture.run(), succeeds({"discarded 3"}));
  ASSERT_THAT(fixture.run(), succeeds({"read 0 changes"}));
  EXPECT_EQ(exceptions(), (Lines{"1|2|1", "2|4|12899", "3|4|1403"}));
  EXPECT_THAT(contents_of(fixture.folder / "out/g.dsc"),
              testing::HasSubstr(R"("after":{"ID":"4","A":"too long"})"));
  struct stat status {};
  ASSERT_EQ(stat((fixture.folder / "out/g.dsc").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 077, 0);

  fixture.close_trail();
  std::filesystem::remove(fixture.trail_file(0));
  fixture.db.exec("delete from t where id = 1");
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--all"}),
              fails(errors::kRetryFailed, {"1: INSERT on SHOP.T", "too long", "not applied: 2"}));
  EXPECT_EQ(fixture.value("select a from t where id = 1"), "again");
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--id", "1"}),
              fails(errors::kRetryFailed, {"it was applied at"}));
  EXPECT_THAT(fixture.call({"exceptions", "list"}).out, testing::StartsWith("2: SQL COMPUPDATE"));
}

TEST_P(ErrorPolicies, ARetryPassesOverWhatALaterExportHolds) {
  fixture.yaml("maps:\n  - {source: SHOP.T, target: t, reperror: {default: discard}}\n");
  fixture.commit(4, {insert(t, {4, "later"})});
  ASSERT_THAT(fixture.run(), succeeds({"discarded 2"}));
  fixture.db.exec("delete from t");
  ASSERT_THAT(fixture.call({"instantiation", "set"}, {"SHOP.T", "4"}), succeeds());
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--all"}), succeeds({"before_instantiation"}));
  EXPECT_EQ(ids(), Lines{});
}

TEST_P(ErrorPolicies, ATruncateIsRetriedOnlyByItsId) {
  fixture.yaml("maps:\n  - {source: SHOP.T, target: t, reperror: {1: ignore, 1403: transdiscard}}\n");
  fixture.commit(4, {truncate(t), erase(t, {9, ""})});
  fixture.commit(5, {insert(t, {5, ""})});
  ASSERT_THAT(fixture.run(), succeeds({"discarded 2"}));
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--all"}), fails(errors::kRetryFailed, {"--id 1"}));
  EXPECT_EQ(ids().size(), 5);
  EXPECT_THAT(fixture.call({"exceptions", "retry"}, {"--id", "1"}), succeeds());
  EXPECT_EQ(ids().size(), 0);
}

TEST_P(ErrorPolicies, AWholeTransactionCanBeDiscarded) {
  fixture.prm("MAP SHOP.T, TARGET t, REPERROR (1, TRANSDISCARD);");
  ASSERT_THAT(fixture.run(), succeeds({"inserts 2, discarded 3"}));
  EXPECT_EQ(ids(), (Lines{"1", "4"}));
  EXPECT_EQ(exceptions(), (Lines{"1|2|1", "2|2|1", "3|2|1"}));
}

TEST_P(ErrorPolicies, TheFirstErrorOfATransactionDecides) {
  fixture.commit(4, {insert(t, {4, "again"}), insert(t, {5, "too long"})});
  fixture.db.exec("insert into t values (4, '')");
  fixture.prm("REPERROR (12899, TRANSDISCARD)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.call({"run"}, {"--once", "--atcsn", "4"}),
              fails(errors::kDuplicateKey, {"cannot apply INSERT", "CSN 4"}));
}

TEST_P(ErrorPolicies, AnExceptionsMapGetsTheRowAndItsError) {
  fixture.prm(
      "REPERROR (DEFAULT, EXCEPTION)\nMAP SHOP.T, TARGET t;\nMAP SHOP.T, TARGET failed, EXCEPTIONSONLY, " +
      into_failed + ";");
  ASSERT_THAT(fixture.run(), succeeds({"sent to exception map 1"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4"}));
  EXPECT_EQ(fixture.rows("select * from failed"), Lines{"1|again|1|INSERT"});
}

TEST_P(ErrorPolicies, AWholeTransactionCanGoToTheExceptionsMap) {
  fixture.prm("REPERROR (DEFAULT, TRANSEXCEPTION)\nMAP SHOP.*, TARGET *, MAPEXCEPTION (TARGET failed, " +
              into_failed + ");");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "4"}));
  EXPECT_EQ(fixture.rows("select id from failed order by id"), (Lines{"1", "2", "3"}));
}

TEST_P(ErrorPolicies, AFilterCanRaiseAnErrorOfItsOwn) {
  fixture.prm(
      "REPERROR (DEFAULT, EXCEPTION)\nREPERROR (DEFAULT2, IGNORE)\nREPERROR (9999, DISCARD)\n"
      "MAP SHOP.T, TARGET t, FILTER (RAISEERROR 9999, id < 4);");
  ASSERT_THAT(fixture.run(), succeeds({"discarded 1, errors ignored 1"}));
  EXPECT_EQ(exceptions(), Lines{"1|3|9999"});
}

TEST_P(ErrorPolicies, AChangeThatAFilterCannotJudgeStopsAYamlGroup) {
  fixture.commit(4, {erase(t, {1, kAbsent})});
  const std::string map = "maps: [{source: SHOP.T, target: t, filter_each: record, where: \"a = 'first'\"";
  fixture.yaml(map + "}]");
  EXPECT_THAT(fixture.run(),
              fails(errors::kBadValue, {"needs a column that the trail did not carry", "CSN 4"}));
  fixture.yaml(map + ", discard_undecided: true}]");
  ASSERT_THAT(fixture.run(), succeeds({"discarded 1"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(ErrorPolicies, AnInvalidFilterDropsNoChangeWithoutARecord) {
  fixture.yaml("maps: [{source: SHOP.T, history: h, where: id = 1 AND a > 5}]");
  EXPECT_THAT(fixture.run(), fails(errors::kBadValue, {"is INVALID", "CSN 1"}));
  fixture.prm("MAP SHOP.T, TARGET t, FILTER (RAISEERROR 9999, a > 5);");
  EXPECT_THAT(fixture.run(), fails(errors::kFilterRaised, {"9999"}));
  fixture.prm("MAP SHOP.T, TARGET t, WHERE (id = 1 AND a > 5);");
  ASSERT_THAT(fixture.run(), succeeds({"filtered 3, discarded 2"}));
}

TEST_P(ErrorPolicies, AStatementIsUndoneWithItsRowAndStopsTheGroupIfItFails) {
  const std::string note =
      "SQLEXEC (ID note, QUERY 'insert into failed (id) values (:n)', PARAMS (n = id), DBOP";
  fixture.prm("REPERROR (1, IGNORE)\nMAP SHOP.T, TARGET t, " + note + ");");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id from failed order by id"), (Lines{"1", "2", "3", "4"}));

  fixture.db.exec("delete from failed");
  fixture.commit(4, {insert(t, {5, ""}), insert(t, {6, ""})});
  fixture.commit(5, {insert(t, {7, ""})});
  fixture.prm("MAP SHOP.T, TARGET t, " + note + ", EXEC TRANSACTION);");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id from failed order by id"), (Lines{"5", "7"}));

  fixture.commit(6, {insert(t, {8, ""})});
  const std::string clash =
      "REPERROR (DEFAULT, IGNORE)\nMAP SHOP.T, TARGET t, SQLEXEC (ID clash, QUERY 'insert into t (id) values "
      "(1)', NOPARAMS";
  fixture.prm(clash + ");");
  EXPECT_THAT(fixture.run(), fails(errors::kSqlexecFailed, {"clash"}));
  fixture.prm(clash + ", ERROR IGNORE);");
  EXPECT_THAT(fixture.run(), succeeds({"inserts 1"}));
}

TEST_P(ErrorPolicies, ManagedHistoryKeepsATransactionThatAReplicaDiscards) {
  fixture.yaml(
      "maps:\n  - {source: SHOP.T, target: t, reperror: {1: transdiscard}}\n  - {source: SHOP.T, history: "
      "h}\n");
  ASSERT_THAT(fixture.run(), succeeds({"discarded 3"}));
  EXPECT_EQ(fixture.rows("select id from h order by _seq"), (Lines{"1", "2", "1", "3", "4"}));
}

TEST_P(ErrorPolicies, AStatementCannotCommitHalfATransaction) {
  fixture.prm("MAP SHOP.T, TARGET t, SQLEXEC (ID early, QUERY '/* now */ Commit', NOPARAMS);");
  EXPECT_THAT(fixture.run(), fails(errors::kParameters, {"cannot run COMMIT"}));
  if (GetParam() != Engine::MySql) return;
  fixture.db.exec("create procedure early(n int) begin if n = 3 then commit; end if; end");
  fixture.prm("REPERROR (1, IGNORE)\nMAP SHOP.T, TARGET t, SQLEXEC (SPNAME early, PARAMS (n = id), DBOP);");
  EXPECT_THAT(fixture.run(), fails(errors::kStatementRefused, {"must not commit"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST(ErrorPoliciesOnPostgreSql, ARowThatCannotWaitForItsKeyDoesNotOverwriteTheHolder) {
  Fixture fixture(Engine::PostgreSql);
  const trail::TableDef t = keyed_table("SHOP.T", {"PARENT"});
  fixture.db.exec("create table t (id int primary key, parent int references t)");
  fixture.commit(1, {insert(t, {1, kNull}), insert(t, {2, kNull})});
  fixture.commit(2, {update(t, {1, kAbsent}, {2, kAbsent}, trail::NewChange::Layout::KeyUpdate),
                     update(t, {2, kAbsent}, {3, kAbsent}, trail::NewChange::Layout::KeyUpdate)});
  fixture.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nHANDLECOLLISIONS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.run(), fails(errors::kDuplicateKey));
  fixture.prm("HANDLECOLLISIONS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select id from t order by id"), (Lines{"2", "3"}));
}

TEST(ErrorPoliciesOnPostgreSql, AFailedCommitIsBlamedOnItsTransaction) {
  Fixture fixture(Engine::PostgreSql);
  const trail::TableDef t = keyed_table("SHOP.T", {"PARENT"});
  fixture.db.exec(
      "create table t (id int primary key, parent int references t deferrable initially deferred)");
  fixture.commit(1, {insert(t, {1, 2}), insert(t, {2, kNull})});
  fixture.commit(2, {insert(t, {3, 4})});
  fixture.commit(3, {insert(t, {4, 1})});
  fixture.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.run(), fails(errors::kRowRejected, {"CSN 2"}));
  fixture.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nREPERROR (2291, TRANSDISCARD)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(fixture.run(), succeeds({"discarded 1"}));
  EXPECT_EQ(fixture.rows("select id from t order by id"), (Lines{"1", "2", "4"}));
}

}  // namespace
}  // namespace trailkeep::test
