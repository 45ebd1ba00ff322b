#include "fixture/fixture.h"

// Set-ups that GoldenGate's users have published, told again with data of our own.
namespace trailkeep::test {
namespace {

using trail::TableDef;

class Scenarios : public OnEachEngine {
 protected:
  // A table with no key in a trail of format 11.2, where an update is a before record and a key update.
  void write_old_trail() {
    fixture.folder.write(
        "notes.def",
        "*+- Defgen version 2.0, Encoding UTF-8\nCharacter set ID: UTF-8\n"
        "Definition for table DESK.NOTES\nRecord length: 60\nSyskey: 0\nColumns: 2\n"
        "NO 134 11 0 0 0 1 0 8 8 8 0 0 0 0 1 0 1 3\nBODY 64 30 0 0 0 1 0 30 30 0 0 0 0 0 1 0 1 0\n"
        "End of definition\n");
    fixture.db.exec(
        "create table notes (no int, body varchar(30), op varchar(20), side varchar(9), csn int)");
    fixture.writer({.self_describing = false});
    const auto rewrite = [&](int number, const char* from, const char* to) {
      return std::vector<Edit>{{Layout::BeforeImage, &notes, {number, from}},
                               update(notes, {number, from}, {number, to}, Layout::KeyUpdate)};
    };
    fixture.commit(1, {insert(notes, {1, "milk"}), insert(notes, {2, "eggs"})});
    fixture.commit(2, rewrite(1, "milk", "oat milk"));
    fixture.commit(3, rewrite(2, "eggs", "six eggs"));
    fixture.commit(4, {erase(notes, {2, "six eggs"})});
  }
  Lines note_rows() const {
    return fixture.rows("select no, body, op, side from notes order by csn, side desc, no");
  }

  const TableDef notes{
      "DESK.NOTES",
      {trail::as_key(trail::number_column("NO", 10, 0)), trail::as_key(trail::varchar_column("BODY", 30))}};
  const std::string labelled = R"(COLMAP (USEDEFAULTS, op = @GETENV ("GGHEADER", "OPTYPE"),
    side = @GETENV ("GGHEADER", "BEFOREAFTERINDICATOR"), csn = @GETENV ("TRANSACTION", "CSN"));
)";
};
RUN_ON_EACH_ENGINE(Scenarios);

TEST_P(Scenarios, EveryChangeIsKept) {
  write_old_trail();
  fixture.prm("MAP desk.notes, TARGET notes, INSERTALLRECORDS, " + labelled);
  EXPECT_THAT(fixture.run(), fails(errors::kNoDefinition, {"DESK.NOTES"}));
  fixture.prm("SOURCEDEFS ./notes.def\nGETUPDATEBEFORES\nMAP desk.notes, TARGET notes, INSERTALLRECORDS, " +
              labelled);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(note_rows(), (Lines{"1|milk|INSERT|AFTER", "2|eggs|INSERT|AFTER", "1|milk|SQL COMPUPDATE|BEFORE",
                                "1|oat milk|PK UPDATE|AFTER", "2|eggs|SQL COMPUPDATE|BEFORE",
                                "2|six eggs|PK UPDATE|AFTER", "2|six eggs|DELETE|BEFORE"}));
}

TEST_P(Scenarios, OnlyTheLastChangeIsKept) {
  write_old_trail();
  const std::string map = "MAP desk.notes, TARGET notes, ";
  fixture.prm("SOURCEDEFS notes.def\nALLOWDUPTARGETMAP\nIGNOREDELETES\n" + map + "KEYCOLS (no, body), " +
              labelled + "IGNOREINSERTS\nIGNOREUPDATEAFTERS\nGETUPDATEBEFORES\n" + map +
              "INSERTALLRECORDS, " + labelled + "IGNOREUPDATEBEFORES\nGETDELETES\n" + map +
              "SQLEXEC (ID forget, QUERY 'delete from notes where no = :gone', PARAMS (gone = no), DBOP), "
              "INSERTALLRECORDS, " +
              labelled);
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(note_rows(), (Lines{"1|milk|SQL COMPUPDATE|BEFORE", "1|oat milk|PK UPDATE|AFTER",
                                "2|six eggs|DELETE|BEFORE"}));
}

TEST_P(Scenarios, TargetDefinitionsAreAssumedForAnOldTrail) {
  const TableDef people = keyed_table("DESK.PEOPLE", {"NAME"});
  fixture.db.exec("create table people (id int primary key, name varchar(20))");
  fixture.writer({.self_describing = false});
  fixture.commit(1, {insert(people, {7, "Ann"}), update(people, {7, "Anne"})});
  fixture.prm("ASSUMETARGETDEFS\nMAP desk.people, TARGET people;");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select * from people"), Lines{"7|Anne"});
}

TEST_P(Scenarios, UserTokensSayWhoMadeEachChange) {
  const TableDef people = keyed_table("DESK.PEOPLE", {"NAME"});
  fixture.db.exec(
      "create table people (id int primary key, name varchar(20));"
      "create table audit (id int, name varchar(20), op varchar(20), who varchar(9), applied " +
      fixture.timestamp_type() + ")");
  const std::vector<Edit> edits = {insert(people, {1, "a"}), update(people, {1, "b"}),
                                   update(people, {1, kAbsent}, {2, kAbsent}, Layout::KeyUpdate)};
  for (size_t i = 0; i < edits.size(); ++i) {
    Edit edit = edits[i];
    edit.tokens = {{"TKN-WHO", "user" + std::to_string(i)}};
    fixture.commit(i + 1, {edit});
  }
  fixture.prm(
      "Assumetargetdefs\nMap desk.people,target people;\nInsertallrecords\nMap desk.people,target audit\n"
      "Colmap (usedefaults op = @getenv ('GGHEADER', 'OPTYPE'), who = @token ('tkn-who'), applied = @datenow "
      "());");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("select * from people"), Lines{"2|b"});
  EXPECT_EQ(fixture.rows("select id, name, op, who from audit where applied > '2026-06-01' order by who"),
            (Lines{"1|a|INSERT|user0", "1|b|SQL COMPUPDATE|user1", "2|NULL|PK UPDATE|user2"}));
}

TEST_P(Scenarios, ThreeGroupsFeedAWarehousesLayers) {
  const TableDef clients = keyed_table("CRM.CLIENTS", {"TOWN"});
  fixture.db.exec(
      "create table staging (id int primary key, town varchar(20));"
      "create table foundation (id int, town varchar(20), scn bigint, primary key (id, scn))");
  std::vector<Edit> inserts;
  for (int id = 1; id <= 20; ++id) inserts.push_back(insert(clients, {id, "Bath"}));
  fixture.commit(10, inserts);
  fixture.commit(20, {update(clients, {1, "York"}), erase(clients, {2, "Bath"})});

  for (const std::string part : {"1", "2"}) {
    fixture.prm("");
    fixture.folder.write(
        "g.prm",
        "replicat fnd" + part + "\nmap CRM.CLIENTS, TARGET foundation, KEYCOLS (id, scn), FILTER (@RANGE(" +
            part +
            ",2,id)) INSERTALLRECORDS, COLMAP (USEDEFAULTS, scn = @GETENV(\"TRANSACTION\", \"CSN\"));");
    ASSERT_THAT(fixture.run(), succeeds({"inserts ", "filtered "}));
  }
  fixture.prm("map CRM.CLIENTS, TARGET staging, KEYCOLS (id);");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.value("select count(*), max(town) from staging"), "19|York");
  EXPECT_EQ(fixture.rows("select scn, count(*) from foundation group by scn order by scn"),
            (Lines{"10|20", "20|2"}));
}

}  // namespace
}  // namespace trailkeep::test
