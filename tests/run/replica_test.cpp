#include "site/site.h"

namespace trailkeep::test {
namespace {

using trail::TableDef;

class Replica : public OnEachEngine {
 protected:
  void create_and_map(const std::string& toggles = "", const std::string& key = "primary key",
                      const std::string& options = "") {
    site.db.exec("create table t (id int " + key + ", a varchar(20), b varchar(20))");
    site.prm(toggles + "\nMAP SHOP.T, TARGET t" + options + ";");
  }
  Edit move(int from, int to) const {
    return update(t, {from, kAbsent, kAbsent}, {to, kAbsent, kAbsent}, Layout::KeyUpdate);
  }
  Lines table() const { return site.rows("select id, a, b from t order by id, a"); }

  const TableDef t = keyed_table("SHOP.T", {"A", "B"});
};
RUN_ON_EACH_ENGINE(Replica);

TEST_P(Replica, AnUpdateSetsOnlyWhatItCarries) {
  create_and_map();
  site.commit(1, {insert(t, {1, "x", "y"}), insert(t, {2, "x", "y"}), insert(t, {3, "x", "y"})});
  site.commit(2, {update(t, {1, "z", kAbsent}), update(t, {2, kAbsent, kNull}),
                  erase(t, {3, kAbsent, kAbsent}), move(1, 4)});
  site.commit(3, {update(t, {2, kAbsent, kAbsent}), update(t, {2, "x", kAbsent})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(table(), (Lines{"2|x|NULL", "4|z|y"}));
}

TEST_P(Replica, TogglesTurnOneOperationIntoAnother) {
  const std::vector<std::pair<std::string, Lines>> cases = {
      {"UPDATEDELETES", {"1|Ann|new"}},
      {"IGNOREUPDATES\nIGNOREDELETES", {"1|Ann|old"}},
      {"INSERTUPDATES\nIGNOREDELETES", {"1|Ann|old", "1|NULL|new"}},
      {"INSERTDELETES", {"1|Ann|new", "1|NULL|NULL"}},
      {"IGNOREINSERTS\nINSERTMISSINGUPDATES\nIGNOREDELETES", {"1|NULL|new"}},
      {"UPDATEINSERTS\nINSERTMISSINGUPDATES\nIGNOREDELETES", {"1|Ann|new"}}};
  uint64_t csn = 0;
  for (const auto& [toggles, rows] : cases) {
    site.db.exec("drop table if exists t");
    create_and_map(toggles, "");
    site.commit(++csn, {insert(t, {1, "Ann", "old"}), update(t, {1, kAbsent, "new"}),
                        erase(t, {1, kAbsent, kAbsent})});
    ASSERT_THAT(site.run(), succeeds()) << toggles;
    EXPECT_THAT(table(), testing::UnorderedElementsAreArray(rows)) << toggles;
  }
}

TEST_P(Replica, WithNoKeyOneOfTwoEqualRowsIsChanged) {
  create_and_map("", "");
  TableDef keyless = t;
  for (trail::ColumnDef& column : keyless.columns) column.key = true;
  const Row row = {1, kNull, "b"};
  site.commit(1, {insert(keyless, row), insert(keyless, row), insert(keyless, row)});
  site.commit(2, {erase(keyless, row), update(keyless, row, {2, kNull, "b"})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(table(), (Lines{"1|NULL|b", "2|NULL|b"}));
}

TEST_P(Replica, RowsThatAreRenumberedWaitForTheirKeys) {
  Lines keys = {"primary key", ""};
  if (GetParam() == Engine::PostgreSql) keys.emplace_back("primary key deferrable initially deferred");
  uint64_t csn = 0;
  for (const std::string& key : keys) {
    site.db.exec("drop table if exists t");
    create_and_map("", key);
    site.commit(++csn, {insert(t, {1, "a", ""}), insert(t, {2, "b", ""})});
    site.commit(++csn, {move(1, 2), move(2, 3)});
    ASSERT_THAT(site.run(), succeeds());
    EXPECT_EQ(table(), (Lines{"2|a|", "3|b|"})) << key;
    site.commit(++csn, {move(2, 3), update(t, {3, kAbsent, "holder"}), move(3, 2),
                        update(t, {3, kAbsent, "newcomer"})});
    ASSERT_THAT(site.run(), succeeds());
    EXPECT_EQ(table(), (Lines{"2|b|holder", "3|a|newcomer"})) << key;
  }
}

TEST_P(Replica, RowsWaitAlsoWhereANullKeepsTheIndexFromObjecting) {
  TableDef paired = t;
  paired.columns[2].key = true;
  site.db.exec("create table t (id int, a varchar(20), b varchar(20), unique (id, b))");
  site.prm("MAP SHOP.T, TARGET t;");
  site.commit(1, {insert(paired, {1, "a", kNull}), insert(paired, {2, "b", kNull})});
  site.commit(2, {update(paired, {1, kAbsent, kNull}, {2, kAbsent, kNull}),
                  update(paired, {2, kAbsent, kNull}, {3, kAbsent, kNull})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(table(), (Lines{"2|a|NULL", "3|b|NULL"}));
}

TEST_P(Replica, ABlockedChainOfKeysIsDiscardedWhole) {
  create_and_map("REPERROR (1, DISCARD)");
  std::vector<Edit> inserts = {insert(t, {0, "", ""})};
  std::vector<Edit> moves;
  for (int id = 1; id <= 30; ++id) {
    inserts.push_back(insert(t, {id, "", ""}));
    moves.push_back(move(id - 1, id));
  }
  site.commit(1, inserts);
  site.commit(2, moves);
  ASSERT_THAT(site.run(), succeeds({"inserts 31, discarded 30"}));
  EXPECT_EQ(site.value("select count(*), max(id) from t"), "31|30");
}

TEST_P(Replica, ATableThatIgnoresDeletesIsNotTruncated) {
  create_and_map();
  site.yaml("maps:\n  - {source: SHOP.T, target: t, ignore: [deletes]}\n");
  site.commit(1, {insert(t, {1, "", ""}), truncate(t)});
  ASSERT_THAT(site.run(), succeeds({"ignored 1"}));
  EXPECT_EQ(table().size(), 1);
}

TEST_P(Replica, ARowStillWaitingAtCommitIsADuplicate) {
  create_and_map();
  site.commit(1, {insert(t, {1, "a", ""}), insert(t, {2, "b", ""})});
  site.commit(2, {move(1, 2), insert(t, {5, "", ""})});
  EXPECT_THAT(site.run(), exits(65, {"PK UPDATE", "CSN 2"}));
  EXPECT_EQ(table(), (Lines{"1|a|", "2|b|"}));
  site.prm("REPERROR (1, DISCARD)\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.run(), succeeds({"discarded 1"}));
  EXPECT_EQ(table(), (Lines{"1|a|", "2|b|", "5||"}));
}

TEST_P(Replica, AMissingRowStopsAndCollisionHandlingInventsNone) {
  create_and_map();
  site.commit(1, {update(t, {1, "z", kAbsent})});
  EXPECT_THAT(site.run(), exits(65, {"no row has id = <hidden>"}));
  site.prm("HANDLECOLLISIONS\nMAP SHOP.T, TARGET t;");
  EXPECT_THAT(site.run(), succeeds({"collisions 1"}));
  EXPECT_EQ(table(), Lines{});
}

TEST_P(Replica, CollisionsAreRepairedAsGoldenGateDocuments) {
  create_and_map("HANDLECOLLISIONS");
  site.db.exec("insert into t values (1, 'loaded', 'x'), (5, 'old key', 'x'), (6, 'new key', 'x')");
  site.commit(1, {insert(t, {1, "trail", "y"}), erase(t, {2, kAbsent, kAbsent}),
                  update(t, {3, kAbsent, kAbsent}, {4, "moved", kAbsent}, Layout::KeyUpdate),
                  update(t, {5, kAbsent, kAbsent}, {6, kAbsent, "y"}, Layout::KeyUpdate)});
  ASSERT_THAT(site.run(), succeeds({"collisions 4"}));
  EXPECT_EQ(table(), (Lines{"1|trail|y", "4|moved|NULL", "6|new key|y"}));
}

TEST_P(Replica, AnUnloggedKeyPointsToSupplementalLogging) {
  site.commit(1, {update(t, {kNull, "x", kAbsent}, {kNull, "y", kAbsent}, Layout::Update)});
  for (const char* key : {"primary key", ""}) {
    site.db.exec("drop table if exists t");
    create_and_map("HANDLECOLLISIONS", key);
    EXPECT_THAT(site.run(), exits(65, {"id", "supplemental logging"})) << key;
  }
}

TEST_P(Replica, HalvesOfTwoUpdatesAreNotTakenForAChangeOfKey) {
  create_and_map();
  site.commit(1, {insert(t, {1, "open", "x"})});
  site.commit(2, {{Layout::BeforeImage, &t, {1, "open", "x"}}, update(t, {2, "open", kAbsent})});
  EXPECT_THAT(site.run(), exits(65, {"different keys"}));
  EXPECT_EQ(table(), Lines{"1|open|x"});
}

TEST_P(Replica, ATruncateEmptiesTheReplicaButNotItsHistory) {
  create_and_map();
  site.yaml("maps:\n  - {source: SHOP.T, target: t}\n  - {source: SHOP.T, history: h}\n");
  site.commit(1, {insert(t, {1, "first", ""}), insert(t, {2, "", ""})});
  site.commit(2, {update(t, {1, "second", ""})});
  site.commit(3, {truncate(t)});
  site.commit(4, {insert(t, {1, "third", ""})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(table(), Lines{"1|third|"});
  EXPECT_EQ(site.rows("select _op from h order by _seq"),
            (Lines{"insert", "insert", "update", "truncate", "insert"}));

  site.commit(5, {insert(t, {3, "", ""}), insert(t, {1, "duplicate", ""})});
  EXPECT_THAT(site.run(), exits(65));
  EXPECT_EQ(site.value("select count(*) from h"), "5");
}

TEST_P(Replica, AParameterFileMustAskForTruncates) {
  create_and_map();
  site.commit(1, {insert(t, {1, "", ""}), truncate(t)});
  EXPECT_THAT(site.run(), succeeds({"SHOP.T was truncated", "ignored 1"}));
  EXPECT_EQ(table().size(), 1);
}

TEST_P(Replica, KeysThatDifferInCaseOrPaddingStayApart) {
  const TableDef words{"SHOP.W",
                       {trail::as_key(trail::varchar_column("WORD", 9)), trail::number_column("N", 5, 0)}};
  site.yaml("maps:\n  - {source: SHOP.W, target: w}\n  - {source: SHOP.W, history: h}\n");
  site.commit(1, {insert(words, {"a", 1}), insert(words, {"A", 2}), insert(words, {"a ", 3})});
  site.commit(2, {update(words, {"A", 2})});
  if (GetParam() == Engine::MySql) {
    site.db.exec("create table w (word varchar(9) collate utf8mb4_general_ci primary key, n int)");
    EXPECT_THAT(site.call({"check"}), exits(78, {"collation of key column word"}));
    site.db.exec("drop table w");
  }
  site.db.exec(site.call({"ddl"}).out);
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select word, n from w order by n"), (Lines{"a|1", "A|2", "a |3"}));
  EXPECT_EQ(site.value("select count(distinct word) from h"), "3");
}

TEST_P(Replica, ALooseCollationNeverLeadsToTheWrongRow) {
  const TableDef words{"SHOP.W",
                       {trail::as_key(trail::varchar_column("WORD", 9)), trail::number_column("N", 5, 0)}};
  if (GetParam() == Engine::PostgreSql) {
    site.db.exec(
        "create collation nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
  }
  site.db.exec(std::string("create table w (word varchar(9) collate ") +
               (GetParam() == Engine::MySql ? "latin1_swedish_ci" : "nocase") + ", n int)");
  site.prm("MAP SHOP.W, TARGET w;");
  site.commit(1, {insert(words, {"a", 1}), insert(words, {"A", 2}), insert(words, {"a ", 3}),
                  insert(words, {"É", 4})});
  site.commit(2, {update(words, {"a ", 30}), erase(words, {"A", kAbsent}), update(words, {"É", 40})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select word, n from w order by n"), (Lines{"a|1", "a |30", "É|40"}));
}

TEST_P(Replica, NamesAreMatchedAndPaddingTrimmedAsConfigured) {
  const TableDef padded{"SHOP.P",
                        {trail::as_key(trail::number_column("P_ID", 5, 0)), trail::char_column("FIXED", 4),
                         trail::varchar_column("LOOSE", 9)}};
  const TableDef left_out = keyed_table("SHOP.SKIPPED", {});
  site.db.exec("create table p (id int primary key, code varchar(9), loose varchar(9))");
  const std::string head = "COLMATCH PREFIX P_\nCOLMATCH NAMES code = fixed\nMAPEXCLUDE SHOP.SKIP*\n";
  site.prm(head + "MAP shop.*, TARGET *;");
  site.commit(1, {insert(padded, {1, "a", "b "}), insert(left_out, {1})});
  ASSERT_THAT(site.run(), succeeds({"unmapped 1"}));
  site.prm(head + "NOTRIMSPACES\nTRIMVARSPACES\nMAP shop.*, TARGET *;");
  site.commit(2, {insert(padded, {2, "a", "b "})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select * from p order by id"), (Lines{"1|a|b ", "2|a   |b"}));
}

TEST_P(Replica, ARangeThatCouldRaceStops) {
  create_and_map("GETTRUNCATES", "primary key", ", FILTER (@RANGE (1, 2, id))");
  std::vector<Edit> inserts;
  std::vector<Edit> moves;
  for (int id = 1; id <= 30; ++id) {
    inserts.push_back(insert(t, {id, "", ""}));
    moves.push_back(move(id, id + 100));
  }
  site.commit(1, inserts);
  site.commit(2, moves);
  site.commit(3, {truncate(t)});
  EXPECT_THAT(site.run(), exits(65, {"another range"}));
  EXPECT_THAT(table().size(), testing::AllOf(testing::Gt(5), testing::Lt(25)));
  EXPECT_THAT(site.call({"run"}, {"--once", "--atcsn", "3"}), exits(65, {"truncate belongs to every range"}));
}

TEST_P(Replica, EachTableStartsAfterItsOwnInstantiationCsn) {
  const TableDef a = keyed_table("SHOP.A", {});
  const TableDef b = keyed_table("SHOP.B", {});
  site.db.exec("create table a (id int primary key); create table b (id int primary key)");
  site.prm("MAP SHOP.*, TARGET *;");
  ASSERT_THAT(site.call({"instantiation", "set"}, {"SHOP.*", "1000000"}), succeeds());
  ASSERT_THAT(site.call({"instantiation", "set"}, {"shop.a", "999999"}), succeeds());
  EXPECT_THAT(site.call({"instantiation", "list"}), succeeds({"after CSN 1000000", "after CSN 999999"}));
  EXPECT_THAT(site.call({"instantiation", "set"}, {"OTHER.A", "1"}), exits(78, {"no map"}));
  EXPECT_THAT(site.call({"instantiation", "set"}, {"SHOP.TYPO", "1"}), succeeds({"spelt right?"}));
  site.commit(1000000, {insert(a, {1}), insert(b, {1})});
  EXPECT_THAT(site.run(), exits(78, {"ENABLE_INSTANTIATION_FILTERING"}));

  site.prm("DBOPTIONS ENABLE_INSTANTIATION_FILTERING\nMAP SHOP.*, TARGET *;");
  ASSERT_THAT(site.run(), succeeds({"from after CSN 999999", "before instantiation 1"}));
  EXPECT_EQ(site.value("select (select count(*) from a), (select count(*) from b)"), "1|0");

  ASSERT_THAT(site.call({"instantiation", "clear"}, {"SHOP.*"}), succeeds());
  EXPECT_THAT(site.call({"instantiation", "list"}), succeeds({"no such"}));
}

TEST_P(Replica, AnUpdateStopsWhereItsRowsOldValuesAreUnknown) {
  site.db.exec("create table t (a varchar(20), b varchar(20))");
  site.prm("MAP SHOP.T, TARGET t;");
  site.commit(1, {insert(t, {1, "x", "p"}), insert(t, {2, "y", "p"})});
  site.commit(2, {update(t, {1, "y", "p"})});
  EXPECT_THAT(site.run(), exits(65, {"key column a is not in the trail"}));
}

TEST_P(Replica, ATruncateNeverEmptiesATableThatSourcesShare) {
  create_and_map();
  const TableDef other = keyed_table("SHOP.U", {"A", "B"});
  site.commit(1, {insert(t, {1, "", ""}), insert(other, {2, "", ""})});
  site.commit(2, {truncate(t)});
  for (const std::string maps :
       {"MAP SHOP.*, TARGET t;", "MAP SHOP.T, TARGET t;\nMAP SHOP.U, TARGET t;", "MAP *.T, TARGET *;"}) {
    site.prm("GETTRUNCATES\n" + maps);
    EXPECT_THAT(site.run(), exits(65, {"rows from other source tables"})) << maps;
    EXPECT_EQ(table().size(), 2);
  }
  site.prm("GETTRUNCATES\nMAP SHOP.*, TARGET *;\nMAP DEPOT.V, TARGET *;\nMAP DEPOT.*, TARGET d_*;");
  EXPECT_THAT(site.run(), succeeds({"truncates 1"}));
}

TEST_P(Replica, ASecondMapThatWouldTakeOtherRowsIsNotPassedOver) {
  create_and_map("", "primary key", ", WHERE (id = 1);\nMAP SHOP.T, TARGET t, WHERE (id = 2)");
  site.commit(1, {insert(t, {1, "", ""}), insert(t, {2, "", ""})});
  EXPECT_THAT(site.run(), exits(78, {"allowduptargetmap"}));
  site.prm("MAP SHOP.T, TARGET t, WHERE (id = 1);\nMAP SHOP.*, TARGET *;");
  EXPECT_THAT(site.run(), succeeds({"is not used for it", "inserts 1, filtered 1"}));
}

TEST_P(Replica, ADecimalKeyIsFoundInAnySpelling) {
  const TableDef prices{"SHOP.P",
                        {trail::as_key(trail::number_column("PRICE", 9, 2)), trail::varchar_column("A", 9)}};
  const TableDef finer{"SHOP.P", {trail::as_key(trail::number_column("PRICE", 9, 3)), prices.columns[1]}};
  site.prm("MAP SHOP.P, TARGET p;");
  site.commit(1, {insert(prices, {"1.50", "a"}), insert(prices, {"1.51", "b"}), insert(prices, {"10", "c"}),
                  insert(prices, {"100", "d"})});
  site.db.exec(site.call({"ddl"}).out);
  site.commit(2, {update(finer, {"1.5", "x"}), erase(finer, {"10", kAbsent})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select * from p order by a"), (Lines{"1.51|b", "100.00|d", "1.50|x"}));
}

TEST_P(Replica, EscapingABadCharacterMergesNoKeys) {
  const TableDef words{"SHOP.W", {trail::as_key(trail::varchar_column("WORD", 9))}};
  site.db.exec("create table w (word " + site.exact_text_type() + " primary key)");
  site.prm("REPLACEBADCHAR ESCAPE\nMAP SHOP.W, TARGET w;");
  site.commit(1, {insert(words, {raw("k\xFF")}), insert(words, {"k\\xFF"}), insert(words, {"k\\x5CxFF"}),
                  insert(words, {"k\\xyz"})});
  ASSERT_THAT(site.run(), succeeds({"replaced characters 3"}));
  EXPECT_THAT(site.rows("select word from w"),
              testing::UnorderedElementsAre("k\\xFF", "k\\x5CxFF", "k\\x5Cx5CxFF", "k\\xyz"));
}

TEST_P(Replica, AnImportedTableGetsOnlyTheLaterRows) {
  constexpr int kImported = 88'803;
  constexpr uint64_t kImportCsn = 2'972'839;
  create_and_map("DBOPTIONS ENABLE_INSTANTIATION_FILTERING");
  std::string import = "insert into t (id) values (0)";
  for (int id = 1; id < kImported; ++id) import += ",(" + std::to_string(id) + ")";
  site.db.exec(import);
  for (int id = 0; id < 2 * kImported; ++id) {
    if (id % 3 == 0) site.begin(kImportCsn + 1 + static_cast<uint64_t>(id / 3) - kImported / 3);
    site.add(insert(t, {id, "", ""}));
    if (id % 3 == 2) site.writer().commit();
  }
  site.close_trail();
  ASSERT_THAT(site.call({"instantiation", "set"}, {"SHOP.T", std::to_string(kImportCsn)}), succeeds());
  ASSERT_THAT(site.run(), succeeds({"inserts 88803, before instantiation 88803"}));
  EXPECT_EQ(site.value("select count(*) from t"), "177606");
}

TEST(ReplicaOnMySql, AColumnThatUpdatesItselfIsHeldBack) {
  Site site(Engine::MySql);
  const TableDef t = keyed_table("SHOP.T", {"A", "CHANGED"});
  site.db.exec("create table t (id int primary key, a text, changed datetime on update current_timestamp)");
  site.prm("MAP SHOP.T, TARGET t;");
  site.commit(1, {insert(t, {1, "a", "2020-01-01"}), update(t, {1, "b", kAbsent})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.value("select * from t"), "1|b|2020-01-01 00:00:00");
}

TEST(ReplicaOnPostgreSql, ATableThatInheritsIsLeftAlone) {
  Site site(Engine::PostgreSql);
  const TableDef t = keyed_table("SHOP.T", {});
  site.db.exec(
      "create table t (id int primary key); create table archive () inherits (t); insert into archive values "
      "(1)");
  site.prm("GETTRUNCATES\nMAP SHOP.T, TARGET t;");
  site.commit(1, {insert(t, {1}), erase(t, {1}), truncate(t)});
  site.commit(2, {erase(t, {1})});
  EXPECT_THAT(site.run(), exits(65, {"no row has id", "CSN 2"}));
  EXPECT_EQ(site.rows("select id from archive"), Lines{"1"});
}

TEST(ReplicaOnPostgreSql, PartitionsWorkAndTriggersAreHeldBack) {
  Site site(Engine::PostgreSql);
  const TableDef t = keyed_table("SHOP.T", {"A"});
  site.db.exec(R"(
    create table t (id int primary key, a text) partition by range (id);
    create table t_low partition of t for values from (0) to (50);
    create table t_high partition of t for values from (50) to (1000);
    create table fired (id int);
    create function note() returns trigger language plpgsql as 'begin insert into fired values (new.id); return new; end';
    create trigger noted after insert on t for each row execute function note())");
  site.prm("MAP SHOP.T, TARGET t;");
  std::vector<Edit> edits;
  for (int id = 0; id < 100; ++id)
    edits.insert(edits.end(), {insert(t, {id, "new"}), update(t, {id, "changed"})});
  edits.push_back(update(t, {1, kAbsent}, {500, kAbsent}, Layout::KeyUpdate));
  site.commit(1, edits);
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.value("select count(*), min(a), (select count(*) from fired) from t_high"), "51|changed|0");

  site.prm("DBOPTIONS NOSUPPRESSTRIGGERS\nMAP SHOP.T, TARGET t;");
  site.commit(2, {insert(t, {600, ""})});
  ASSERT_THAT(site.run(), succeeds());
  EXPECT_EQ(site.rows("select id from fired"), Lines{"600"});
}

}  // namespace
}  // namespace trailkeep::test
