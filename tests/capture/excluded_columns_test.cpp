// Columns that a map excludes stay out of history, whatever the source does to their names.
#include "source_fixture.h"

namespace trailkeep::test {
namespace {

struct Renaming {
  std::string name;
  std::string statements;
};

class ExcludedColumn : public Capture, public testing::WithParamInterface<Renaming> {};

TEST_P(ExcludedColumn, StopsTheGroupBeforeItIsWrittenUnderAnotherName) {
  source.exec(R"(CREATE TABLE t (id int PRIMARY KEY, name text, ssn text) PARTITION BY RANGE (id);
                 CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (1) TO (10);
                 CREATE TABLE u (id int PRIMARY KEY);
                 INSERT INTO t VALUES (1, 'ann', 'secret'))");
  fixture.yaml("maps: [{source: public.*, history: audit.*, exclude_columns: [t.ssn]}]\n");
  carry_over();
  source.exec(GetParam().statements);
  ASSERT_THAT(extract(), succeeds());
  EXPECT_THAT(fixture.run(), fails(errors::kExclusionInDoubt));
  for (const std::string& table : fixture.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'audit'"))
    EXPECT_EQ(fixture.value("SELECT count(*) FROM audit." + table + " h WHERE h::text LIKE '%secret%'"), "0")
        << table;
}

INSTANTIATE_TEST_SUITE_P(
    After, ExcludedColumn,
    testing::Values(Renaming{"ARename", "ALTER TABLE t RENAME ssn TO tax"},
                    Renaming{"ARenameToADroppedName",
                             "ALTER TABLE t DROP name; ALTER TABLE t RENAME ssn TO name"},
                    Renaming{"ATableRename", "ALTER TABLE t RENAME TO v"},
                    Renaming{"ATableRenameToADroppedName", "DROP TABLE u; ALTER TABLE t RENAME TO u"},
                    Renaming{"BothRenames", "ALTER TABLE t RENAME TO v; ALTER TABLE v RENAME ssn TO tax"},
                    Renaming{"ADetach", "ALTER TABLE t DETACH PARTITION t1"}),
    [](const auto& each) { return each.param.name; });

TEST_F(Capture, CheckFindsWhatStopsTheFirstSnapshotAndALostSlot) {
  on_both("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  ASSERT_THAT(extract(), succeeds());
  EXPECT_THAT(fixture.call({"check"}), fails(errors::kRowsUnknown));
  source.rows("SELECT pg_drop_replication_slot('trailkeep_e')");
  EXPECT_THAT(call({"check"}), fails(errors::kSlotLost));
}

}  // namespace
}  // namespace trailkeep::test
