// The portable writer beside the bulk writers. The whole of this suite also runs with those turned off.

#include <cmath>
#include <random>

#include "fixture.h"

namespace trailkeep::test {
namespace {

class EveryServersWriters : public TargetTest, public testing::WithParamInterface<Engine> {
 protected:
  EveryServersWriters() : TargetTest(GetParam()) {}

  // As the server counts them.
  size_t statements_for_many_inserts() {
    const bool is_postgres = GetParam() == Engine::PostgreSql;
    const TableSchema& table = given("DROP TABLE IF EXISTS t; CREATE TABLE t (id int)");
    Writes writes;
    for (int i = 0; i < 100 * kBulk; ++i) writes.insert(table, {num(i)});
    commit(writes);
    if (is_postgres) return std::stoul(db_.rows("SELECT count(DISTINCT cmin::text) FROM t").at(0));
    const std::string status = select("SHOW SESSION STATUS LIKE 'Com_insert'").at(0);
    return std::stoul(status.substr(status.rfind('=') + 1));
  }
};
INSTANTIATE_TEST_SUITE_P(, EveryServersWriters, testing::Values(Engine::PostgreSql, Engine::MySql),
                         testing::PrintToStringParamName());

TEST_P(EveryServersWriters, TheLoginOrTheEnvironmentTurnsBulkWritersOff) {
  const Variable on("TRAILKEEP_BULK_WRITERS", "on");
  reconnect({});
  EXPECT_LT(statements_for_many_inserts(), kBulk);
  reconnect({.uses_bulk_writers = false});
  EXPECT_EQ(statements_for_many_inserts(), 100 * kBulk);
  const Variable off("TRAILKEEP_BULK_WRITERS", "off");
  reconnect({});
  EXPECT_EQ(statements_for_many_inserts(), 100 * kBulk);
  const Variable mistyped("TRAILKEEP_BULK_WRITERS", "of");
  EXPECT_THAT(failure_of([&] { reconnect({}); }).message, HasSubstr("on or off"));
}

TEST_P(EveryTarget, ARefusedRowLeavesNoValueForTheNextRowsNull) {
  reconnect({.uses_bulk_writers = false});
  const TableSchema& table =
      given("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, '')");
  EXPECT_EQ(attempt(Writes().insert(table, {num(1), txt("refused")})).cause, Cause::Duplicate);
  commit(Writes().insert(table, {num(2), kNull}));
  EXPECT_THAT(db_.rows("SELECT * FROM t WHERE id = 2"), ElementsAre("2|NULL"));
}

// A server that reads these as text, to find the end of their literal, must find the same end as the client.
std::string awkward_bytes(std::mt19937& random) {
  constexpr std::string_view kBytes("\0'\"\\%_:?\n\x1a\x80\xa0\xbf\xc0\xc3\xe0\xed\xf0\xf4\xff", 20);
  std::string bytes(random() % 9, '\0');
  for (char& byte : bytes) byte = kBytes[random() % kBytes.size()];
  return bytes;
}

TEST_P(EveryTarget, BytesDecimalsAndFloatsAreExactWhateverTheColumnsAreCalled) {
  reconnect({.uses_bulk_writers = false});
  std::mt19937 random(3);
  for (const std::string mark : {"", ":a':b"}) {
    const TableSchema& table =
        create({{"", "t" + mark},
                {{"id", {.family = Family::Decimal, .precision = 30, .scale = 2}, true},
                 {"b" + mark, {.family = Family::Bytes}},
                 {"f", {.family = Family::Float, .bits = 64}},
                 {"v", {.family = Family::Text}}},
                {0}});
    std::vector<Row> rows;
    Writes inserts;
    Writes updates;
    for (int i = 0; i < 6 * kBulk; ++i) {
      // As doubles, these keys are all equal.
      const Value key = num(fmt::format("1234567890123456789012{:03}.01", i));
      const double real =
          std::ldexp(static_cast<double>(random()) + 0.1, static_cast<int>(random() % 1800) - 900);
      rows.push_back(
          {key, Value::bytes(txt(awkward_bytes(random)).view()), Value::real(real), txt("é'\\:p1")});
      inserts.insert(table, {key, kNull, kNull, kNull});
      updates.update(table, kFirstColumn, {key}, rows.back());
    }
    commit(inserts);
    commit(updates);
    for (const Row& row : rows) {
      const std::vector<Row> found = find(table, {0}, {row[0]});
      ASSERT_EQ(found.size(), 1);
      for (size_t i = 0; i < row.size(); ++i) ASSERT_EQ(to_text(found[0][i]), to_text(row[i]));
    }
    const RowKey every_column{{0, 1, 2, 3}, false};
    Writes deletes;
    for (const Row& row : rows) deletes.remove(table, every_column, row);
    commit(deletes);
    EXPECT_THAT(find(table), IsEmpty());
  }
}

}  // namespace
}  // namespace trailkeep::test
