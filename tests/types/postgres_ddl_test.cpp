// The tables that `ddl` prints for a PostgreSQL source.

#include "capture/source_site.h"

namespace trailkeep::test {
namespace {

using PostgresDdl = Capture;

TEST_F(PostgresDdl, NumbersSortAsNumbersOnMySql) {
  source.exec(
      "CREATE TABLE t (id int PRIMARY KEY, n numeric(9,2), m money); "
      "INSERT INTO t VALUES (1, 9.99, 9.99), (2, 11.99, 1100.5)");
  ASSERT_THAT(extract(), succeeds());
  Site other(Engine::MySql);
  copy_trail_to(other);
  other.yaml("maps: [{source: public.t, target: t}]");
  other.db.exec(other.call({"ddl"}).out);
  ASSERT_THAT(other.run(), succeeds());
  EXPECT_EQ(other.rows("SELECT max(n), max(m) FROM t"), Lines{"11.99|1100.50"});
}

}  // namespace
}  // namespace trailkeep::test
