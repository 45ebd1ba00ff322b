#include <gmock/gmock.h>

#include "servers/database.h"

namespace trailkeep::test {
namespace {

TEST(Servers, KeepCommittedRowsOverACrash) {
  for (const Engine engine : {Engine::PostgreSql, Engine::MySql}) {
    Server server(engine);
    const Database database(server);
    database.exec("CREATE TABLE t (a int, b text); INSERT INTO t VALUES (1, NULL)");
    server.crash();
    EXPECT_ANY_THROW(database.rows("SELECT 1"));
    server.restart();
    EXPECT_THAT(database.rows("SELECT * FROM t"), testing::ElementsAre("1|NULL"));
  }
}

}  // namespace
}  // namespace trailkeep::test
