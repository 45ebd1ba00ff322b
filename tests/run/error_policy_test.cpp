#include <sys/stat.h>

#include <filesystem>

#include "site/site.h"

namespace trailkeep::test {
namespace {

class ErrorPolicies : public OnEachEngine {
 protected:
  // Of three transactions, the second has a duplicate between two good rows.
  ErrorPolicies() {
    site.db.exec(
        "create table t (id int primary key, a varchar(5));"
        "create table failed (id int, a varchar(50), number varchar(9), op varchar(20))");
    site.commit(1, {insert(t, {1, "first"})});
    site.commit(2, {insert(t, {2, ""}), insert(t, {1, "again"}), insert(t, {3, ""})});
    site.commit(3, {insert(t, {4, ""})});
  }
  Lines ids() const { return site.rows("select id from t order by id"); }
  Lines exceptions() const {
    return site.rows("select id, csn, error_number from " + site.own_table("exceptions") + " order by id");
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
    site.prm(rule + "\nMAP SHOP.T, TARGET t;");
    EXPECT_THAT(site.run(), exits(65, {"cannot apply INSERT on SHOP.T", "CSN 2", "see it:"})) << rule;
    EXPECT_EQ(ids(), Lines{"1"});
  }
}

TEST_P(ErrorPolicies, ATransactionIsTriedAgainAsOftenAsAsked) {
  site.prm("REPERROR (1, TRANSABORT MAXRETRIES 2 DELAYCSECS 1)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.run(), exits(65, {"again, 1 of 2", "again, 2 of 2", "CSN 2"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(ErrorPolicies, IgnoringIsCountedInTheCheckpoint) {
  site.prm("REPERROR (-1, IGNORE)\nMAP SHOP.T, TARGET t;");
  ASSERT_THAT(site.run(), succeeds({"errors ignored 1"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4"}));
  EXPECT_THAT(site.value("select state from " + site.own_table("checkpoint")),
              testing::HasSubstr(R"("errors_ignored":1)"));
}

TEST_P(ErrorPolicies, ADiscardedRowCanBeAppliedAfterItsTrailIsGone) {
  site.prm("REPERROR (DEFAULT, DISCARD)\nDISCARDFILE out/g.dsc, APPEND\nMAP SHOP.T, TARGET t;");
  site.commit(4, {update(t, {4, "too long"}), erase(t, {9, ""})});
  ASSERT_THAT(site.run(), succeeds({"discarded 3"}));
  ASSERT_THAT(site.run(), succeeds({"read 0 changes"}));
  EXPECT_EQ(exceptions(), (Lines{"1|2|1", "2|4|12899", "3|4|1403"}));
  EXPECT_THAT(contents_of(site.folder / "out/g.dsc"),
              testing::HasSubstr(R"("after":{"ID":"4","A":"too long"})"));
  struct stat status {};
  ASSERT_EQ(stat((site.folder / "out/g.dsc").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 077, 0);

  site.close_trail();
  std::filesystem::remove(site.trail_file(0));
  site.db.exec("delete from t where id = 1");
  EXPECT_THAT(site.call({"exceptions", "retry"}, {"--all"}),
              exits(65, {"1: INSERT on SHOP.T", "too long", "not applied: 2"}));
  EXPECT_EQ(site.value("select a from t where id = 1"), "again");
  EXPECT_THAT(site.call({"exceptions", "retry"}, {"--id", "1"}), exits(65, {"it was applied at"}));
  EXPECT_THAT(site.call({"exceptions", "list"}).out, testing::StartsWith("2: SQL COMPUPDATE"));
}

TEST_P(ErrorPolicies, ARetryPassesOverWhatALaterExportHolds) {
  site.yaml("maps:\n  - {source: SHOP.T, target: t, reperror: {default: discard}}\n");
  site.commit(4, {insert(t, {4, "later"})});
  ASSERT_THAT(site.run(), succeeds({"discarded 2"}));
  site.db.exec("delete from t");
  ASSERT_THAT(site.call({"instantiation", "set"}, {"SHOP.T", "4"}), succeeds());
  EXPECT_THAT(site.call({"exceptions", "retry"}, {"--all"}), succeeds({"before_instantiation"}));
  EXPECT_EQ(ids(), Lines{});
}

TEST_P(ErrorPolicies, ATruncateIsRetriedOnlyByItsId) {
  site.yaml("maps:\n  - {source: SHOP.T, target: t, reperror: {1: ignore, 1403: transdiscard}}\n");
  site.commit(4, {truncate(t), erase(t, {9, ""})});
  site.commit(5, {insert(t, {5, ""})});
  ASSERT_THAT(site.run(), succeeds({"discarded 2"}));
  EXPECT_THAT(site.call({"exceptions", "retry"}, {"--all"}), exits(65, {"--id 1"}));
  EXPECT_EQ(ids().size(), 5);
  EXPECT_THAT(site.call({"exceptions", "retry"}, {"--id", "1"}), succeeds());
  EXPECT_EQ(ids().size(), 0);
}

TEST_P(ErrorPolicies, AWholeTransactionCanBeDiscarded) {
  site.prm("MAP SHOP.T, TARGET t, REPERROR (1, TRANSDISCARD);");
  ASSERT_THAT(site.run(), succeeds({"inserts 2, discarded 3"}));
  EXPECT_EQ(ids(), (Lines{"1", "4"}));
  EXPECT_EQ(exceptions(), (Lines{"1|2|1", "2|2|1", "3|2|1"}));
}

TEST_P(ErrorPolicies, TheFirstErrorOfATransactionDecides) {
  site.commit(4, {insert(t, {4, "again"}), insert(t, {5, "too long"})});
  site.db.exec("insert into t values (4, '')");
  site.prm("REPERROR (12899, TRANSDISCARD)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.call({"run"}, {"--once", "--atcsn", "4"}), exits(65, {"cannot apply INSERT", "CSN 4"}));
}

TEST_P(ErrorPolicies, AnExceptionsMapGetsTheRowAndItsError) {
  site.prm(
      "REPERROR (DEFAULT, EXCEPTION)\nMAP SHOP.T, TARGET t;\nMAP SHOP.T, TARGET failed, EXCEPTIONSONLY, " +
      into_failed + ";");
  ASSERT_THAT(site.run(), succeeds({"sent to exception map 1"}));
  EXPECT_EQ(ids(), (Lines{"1", "2", "3", "4"}));
  EXPECT_EQ(site.rows("select * from failed"), Lines{"1|again|1|INSERT"});
}

TEST_P(ErrorPolicies, AWholeTransactionCanGoToTheExceptionsMap) {
  site.prm("REPERROR (DEFAULT, TRANSEXCEPTION)\nMAP SHOP.*, TARGET *, MAPEXCEPTION (TARGET failed, " +
           into_failed + ");");
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(ids(), (Lines{"1", "4"}));
  EXPECT_EQ(site.rows("select id from failed order by id"), (Lines{"1", "2", "3"}));
}

TEST_P(ErrorPolicies, AFilterCanRaiseAnErrorOfItsOwn) {
  site.prm(
      "REPERROR (DEFAULT, EXCEPTION)\nREPERROR (DEFAULT2, IGNORE)\nREPERROR (9999, DISCARD)\n"
      "MAP SHOP.T, TARGET t, FILTER (RAISEERROR 9999, id < 4);");
  ASSERT_THAT(site.run(), succeeds({"discarded 1, errors ignored 1"}));
  EXPECT_EQ(exceptions(), Lines{"1|3|9999"});
}

TEST_P(ErrorPolicies, AChangeThatAFilterCannotJudgeStopsAYamlGroup) {
  site.commit(4, {erase(t, {1, kAbsent})});
  const std::string map = "maps: [{source: SHOP.T, target: t, filter_each: record, where: \"a = 'first'\"";
  site.yaml(map + "}]");
  EXPECT_THAT(site.run(), exits(65, {"needs a column that the trail did not carry", "CSN 4"}));
  site.yaml(map + ", discard_undecided: true}]");
  ASSERT_THAT(site.run(), succeeds({"discarded 1"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST_P(ErrorPolicies, AnInvalidFilterDropsNoChangeWithoutARecord) {
  site.yaml("maps: [{source: SHOP.T, history: h, where: id = 1 AND a > 5}]");
  EXPECT_THAT(site.run(), exits(65, {"is INVALID", "CSN 1"}));
  site.prm("MAP SHOP.T, TARGET t, FILTER (RAISEERROR 9999, a > 5);");
  EXPECT_THAT(site.run(), exits(65, {"raised error 9999"}));
  site.prm("MAP SHOP.T, TARGET t, WHERE (id = 1 AND a > 5);");
  ASSERT_THAT(site.run(), succeeds({"filtered 3, discarded 2"}));
}

TEST_P(ErrorPolicies, AStatementIsUndoneWithItsRowAndStopsTheGroupIfItFails) {
  const std::string note =
      "SQLEXEC (ID note, QUERY 'insert into failed (id) values (:n)', PARAMS (n = id), DBOP";
  site.prm("REPERROR (1, IGNORE)\nMAP SHOP.T, TARGET t, " + note + ");");
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select id from failed order by id"), (Lines{"1", "2", "3", "4"}));

  site.db.exec("delete from failed");
  site.commit(4, {insert(t, {5, ""}), insert(t, {6, ""})});
  site.commit(5, {insert(t, {7, ""})});
  site.prm("MAP SHOP.T, TARGET t, " + note + ", EXEC TRANSACTION);");
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select id from failed order by id"), (Lines{"5", "7"}));

  site.commit(6, {insert(t, {8, ""})});
  const std::string clash =
      "REPERROR (DEFAULT, IGNORE)\nMAP SHOP.T, TARGET t, SQLEXEC (ID clash, QUERY 'insert into t (id) values "
      "(1)', NOPARAMS";
  site.prm(clash + ");");
  EXPECT_THAT(site.run(), exits(65, {"SQLEXEC clash"}));
  site.prm(clash + ", ERROR IGNORE);");
  EXPECT_THAT(site.run(), succeeds({"inserts 1"}));
}

TEST_P(ErrorPolicies, ManagedHistoryKeepsATransactionThatAReplicaDiscards) {
  site.yaml(
      "maps:\n  - {source: SHOP.T, target: t, reperror: {1: transdiscard}}\n  - {source: SHOP.T, history: "
      "h}\n");
  ASSERT_THAT(site.run(), succeeds({"discarded 3"}));
  EXPECT_EQ(site.rows("select id from h order by _seq"), (Lines{"1", "2", "1", "3", "4"}));
}

TEST_P(ErrorPolicies, AStatementCannotCommitHalfATransaction) {
  site.prm("MAP SHOP.T, TARGET t, SQLEXEC (ID early, QUERY '/* now */ Commit', NOPARAMS);");
  EXPECT_THAT(site.run(), exits(78, {"cannot run COMMIT"}));
  if (GetParam() != Engine::MySql) return;
  site.db.exec("create procedure early(n int) begin if n = 3 then commit; end if; end");
  site.prm("REPERROR (1, IGNORE)\nMAP SHOP.T, TARGET t, SQLEXEC (SPNAME early, PARAMS (n = id), DBOP);");
  EXPECT_THAT(site.run(), exits(78, {"must not commit"}));
  EXPECT_EQ(ids(), Lines{"1"});
}

TEST(ErrorPoliciesOnPostgreSql, ARowThatCannotWaitForItsKeyDoesNotOverwriteTheHolder) {
  Site site(Engine::PostgreSql);
  const trail::TableDef t = keyed_table("SHOP.T", {"PARENT"});
  site.db.exec("create table t (id int primary key, parent int references t)");
  site.commit(1, {insert(t, {1, kNull}), insert(t, {2, kNull})});
  site.commit(2, {update(t, {1, kAbsent}, {2, kAbsent}, trail::NewChange::Layout::KeyUpdate),
                  update(t, {2, kAbsent}, {3, kAbsent}, trail::NewChange::Layout::KeyUpdate)});
  site.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nHANDLECOLLISIONS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.run(), exits(65, {"while triggers fire"}));
  site.prm("HANDLECOLLISIONS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select id from t order by id"), (Lines{"2", "3"}));
}

TEST(ErrorPoliciesOnPostgreSql, AFailedCommitIsBlamedOnItsTransaction) {
  Site site(Engine::PostgreSql);
  const trail::TableDef t = keyed_table("SHOP.T", {"PARENT"});
  site.db.exec("create table t (id int primary key, parent int references t deferrable initially deferred)");
  site.commit(1, {insert(t, {1, 2}), insert(t, {2, kNull})});
  site.commit(2, {insert(t, {3, 4})});
  site.commit(3, {insert(t, {4, 1})});
  site.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.run(), exits(65, {"cannot commit", "CSN 2"}));
  site.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nREPERROR (2291, TRANSDISCARD)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.run(), succeeds({"discarded 1"}));
  EXPECT_EQ(site.rows("select id from t order by id"), (Lines{"1", "2", "4"}));
}

}  // namespace
}  // namespace trailkeep::test
