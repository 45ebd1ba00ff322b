#include <fmt/core.h>

#include <filesystem>

#include "limits/capped.h"

namespace trailkeep::test {
namespace {

trail::TableDef table_of_columns(std::string name, size_t columns) {
  std::vector<std::string> names;
  names.reserve(columns);
  while (names.size() + 1 < columns) names.push_back(fmt::format("C{}", names.size()));
  return keyed_table(std::move(name), names);
}

// SHOP.T goes into a table of two columns; no map takes any other table.
class TrailLimits : public testing::Test {
 protected:
  TrailLimits() {
    fixture.db.exec("create table t (id int, c0 text)");
    fixture.writer({.extended = true});
    configure();
  }
  void configure(const std::string& settings = "", const std::string& value = "c0") {
    fixture.yaml(fmt::format(
        "{}\nmaps: [{{source: SHOP.T, target: t, insertallrecords: true, colmap: {{c0: \"{}\"}}}}]", settings,
        value));
  }
  Outcome apply() const { return run_capped(fixture.command({"run"}, {"--once"}), fixture.folder.path()); }
  void commit_row(const trail::TableDef& table, const std::string& text = "a") {
    Row row(table.columns.size(), kAbsent);
    row[0] = 1;
    row[1] = text;
    fixture.commit(++csn, {insert(table, row)});
  }

  Fixture fixture{Engine::Sqlite};
  uint64_t csn = 0;
};

TEST_F(TrailLimits, OfColumns) {
  commit_row(table_of_columns("SHOP.T", 10'000));
  commit_row(table_of_columns("SHOP.UNMAPPED", 10'001));
  EXPECT_THAT(apply(), succeeds());
  configure("on_source_change: ignore");
  commit_row(table_of_columns("SHOP.T", 10'001));
  EXPECT_THAT(apply(), exits(65, {"more than 10000 columns"}));
}

TEST_F(TrailLimits, OfDefinitions) {
  const auto commit_tables = [&](int first, int last) {
    trail::TableDef table = table_of_columns("", 5000);
    for (int i = first; i < last; ++i) {
      table.name = fmt::format("SHOP.WIDE{}", i);
      commit_row(table);
    }
  };
  commit_tables(0, 140);
  EXPECT_THAT(apply(), succeeds());
  fixture.writer().roll_over();
  commit_tables(140, 180);
  EXPECT_THAT(apply(), fails(errors::kTrailOverLimit, {"80 MiB of table definitions"}));
  // Only the file that the checkpoint is in is read again.
  EXPECT_THAT(apply(), succeeds());
}

TEST_F(TrailLimits, OfOneTablesVersions) {
  const auto commit_version = [&] { commit_row(keyed_table("SHOP.OTHER", {fmt::format("C{}", csn)})); };
  while (csn < 5000) commit_version();
  EXPECT_THAT(apply(), succeeds());
  commit_version();
  EXPECT_THAT(apply(), fails(errors::kTrailOverLimit, {"5000 of one table"}));
}

TEST_F(TrailLimits, OfADefinitionsFile) {
  configure("sourcedefs: a.def");
  commit_row(keyed_table("SHOP.T", {"C0"}));
  const auto with_file = [&](const std::string& text) {
    fixture.folder.write("a.def", text);
    return apply();
  };
  const std::string column = "C 0 1 0 0 0 0 0 1 0 0 0 0 0 0 0 0 0\n";
  const auto tables = [&](size_t count, size_t columns) {
    return numbered(count, fmt::format("Definition for table A.T{{0}}\nColumns: {}\n{}End of definition\n",
                                       columns, times(columns, column)));
  };
  EXPECT_THAT(with_file(tables(1, 10'000)), succeeds());
  EXPECT_THAT(with_file(tables(1, 10'001)), fails(errors::kBadDefinitions, {"at most 10000 columns"}));
  EXPECT_THAT(with_file(tables(10'000, 30)), succeeds());
  std::filesystem::resize_file(fixture.folder / "a.def", 10'000'000'000);
  EXPECT_THAT(apply(), fails(errors::kFileTooLarge));
}

TEST_F(TrailLimits, OfWhatAnExpressionMakes) {
  commit_row({"SHOP.T", {trail::number_column("ID"), trail::varchar_column("C0", 0)}},
             std::string(1 << 20, 'a'));
  for (const std::string& runaway : {times(90, "@BINTOHEX(") + "id" + times(90, ")"),
                                     times(90, "@STRSUB(") + "'a'" + times(90, ", 'a', 'aaaaaaa')"),
                                     "@STRCAT(" + times(10'000, "c0, ") + "c0)",
                                     "@STRCAT(" + times(10'000, "@HIGHVAL(1000000), ") + "c0)"}) {
    configure("", runaway);
    EXPECT_THAT(apply(), exits(65, {"an expression works on more than"})) << runaway.substr(0, 50);
  }
  configure("", "@STRLEN(@BINTOHEX(@STRCAT(c0, c0, c0)))");
  EXPECT_THAT(apply(), succeeds());
  EXPECT_EQ(fixture.value("select c0 from t"), std::to_string(6 << 20));
}

TEST_F(TrailLimits, OfTransactionsAtOneCsn) {
  const trail::TableDef table = keyed_table("SHOP.OTHER", {});
  const auto commit_as = [&](int id) {
    fixture.begin(1, {}, std::to_string(id));
    fixture.add(insert(table, {id}));
    fixture.writer().commit();
  };
  for (int id = 0; id < 100'000; ++id) commit_as(id);
  fixture.writer().flush();
  EXPECT_THAT(apply(), succeeds());
  commit_as(-1);
  fixture.writer().flush();
  EXPECT_THAT(apply(), fails(errors::kTrailOverLimit, {"100000"}));
}

TEST_F(TrailLimits, OfRowsThatWaitForAKey) {
  fixture.db.exec("create table replica (id int primary key, c0 text)");
  fixture.yaml("maps: [{source: SHOP.T, target: replica}]");
  const trail::TableDef table{"SHOP.T",
                              {trail::as_key(trail::number_column("ID")), trail::varchar_column("C0", 0)}};
  const auto renumber = [&](int first, int count) {
    fixture.begin(++csn);
    for (int id = first; id < first + 2 * count; ++id) fixture.add(insert(table, {id, "a"}));
    for (int id = first; id < first + 2 * count; ++id)
      fixture.add(update(table, {id, "a"}, {id + count, std::string(id < first + count ? 50'000 : 1, 'b')}));
    fixture.writer().commit();
    fixture.writer().flush();
  };
  renumber(0, 900);
  EXPECT_THAT(apply(), succeeds());
  renumber(10'000, 1100);
  EXPECT_THAT(apply(), fails(errors::kKeyUpdatesOverLimit));
}

TEST_F(TrailLimits, OfACompressedFile) {
  fixture.close_trail();
  const trail::TableDef padded{"SHOP.OTHER", {trail::char_column("C0", 65'000)}};
  fixture.commit(1, std::vector(1000, insert(padded, {std::string(65'000, ' ')})));
  fixture.close_trail();
  const std::string zeros = fixture.folder.write("zeros", std::string(1 << 20, '\0'));
  ASSERT_THAT(run({"gzip", "-9", fixture.trail_file(1), zeros}), succeeds());
  EXPECT_THAT(apply(), succeeds({"read 1000 changes"}));
  fixture.commit(2, {insert(padded, {"a"})});
  fixture.close_trail();
  ASSERT_THAT(run({"gzip", fixture.trail_file(2)}), succeeds());
  real_files().open_append(fixture.trail_file(2) + ".gz")->append(times(4096, contents_of(zeros + ".gz")));
  EXPECT_THAT(apply(), fails(errors::kTrailOverLimit, {"more than 900 times"}));
}

TEST(Limits, ATransactionOfFiveMillionRowsIsOneCommitInFlatMemory) {
  if (kBuildType != "Release") GTEST_SKIP() << "takes minutes unless the build is optimised";
  constexpr int64_t kRows = 5'000'000;
  Fixture fixture(Engine::PostgreSql);
  fixture.db.exec("create table t (id int, a text)");
  fixture.yaml("maps: [{source: SHOP.T, target: t, insertallrecords: true}]");
  const trail::TableDef table = keyed_table("SHOP.T", {"A"});
  Value row[] = {{}, Value::text("a")};
  const trail::NewChange change{.table = &table, .after = row};
  fixture.begin(1);
  trail::Writer& writer = fixture.writer();
  for (int64_t id = 1; id <= kRows; ++id) {
    row[0] = Value::integer(id);
    writer.add(change);
  }
  writer.commit();
  fixture.close_trail();

  EXPECT_THAT(run_capped(fixture.command({"run"}, {"--once"}), fixture.folder.path()), succeeds());
  // The row of the checkpoint was written by the same transaction as all of these.
  EXPECT_EQ(
      fixture.value("select count(*), sum(id) from t where xmin = (select xmin from trailkeep.checkpoint)"),
      fmt::format("{}|{}", kRows, kRows * (kRows + 1) / 2));
}

}  // namespace
}  // namespace trailkeep::test
