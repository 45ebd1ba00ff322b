// PostgreSQL's types that a trail carries as text, in a replica on MySQL.

#include "capture/source_fixture.h"

namespace trailkeep::test {
namespace {

using PostgresToMySql = Capture;

TEST_F(PostgresToMySql, NumbersSortAsNumbersInTheTableThatDdlPrints) {
  source.exec(
      "CREATE TABLE t (id int PRIMARY KEY, n numeric(9,2), m money); "
      "INSERT INTO t VALUES (1, 9.99, 9.99), (2, 11.99, 1100.5)");
  ASSERT_THAT(extract(), succeeds());
  Fixture other(Engine::MySql);
  copy_trail_to(other);
  other.yaml("maps: [{source: public.t, target: t}]");
  other.db.exec(other.call({"ddl"}).out);
  ASSERT_THAT(other.run(), succeeds());
  EXPECT_EQ(other.rows("SELECT max(n), max(m) FROM t"), Lines{"11.99|1100.50"});
}

TEST_F(PostgresToMySql, BitsStayTheSameBits) {
  source.exec("CREATE TABLE t (id int PRIMARY KEY, b bit(8)); INSERT INTO t VALUES (1, B'00000101')");
  ASSERT_THAT(extract(), succeeds());
  Fixture other(Engine::MySql);
  copy_trail_to(other);
  other.yaml("maps: [{source: public.t, target: t}]");
  other.db.exec("CREATE TABLE t (id int PRIMARY KEY, b bit(8))");
  ASSERT_THAT(other.run(), succeeds());
  EXPECT_EQ(other.rows("SELECT lpad(bin(b), 8, '0') FROM t"), Lines{"00000101"});
}

}  // namespace
}  // namespace trailkeep::test
