#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "fixture/fixture.h"

namespace trailkeep::test {
namespace {

class ReadOnlySqlite : public testing::Test {
 protected:
  ReadOnlySqlite() {
    fixture.yaml("maps: [{source: SHOP.T, history: h}]");
    fixture.commit(1, {insert(t, {1, "a"})});
    EXPECT_THAT(fixture.run(), succeeds());
  }
  ~ReadOnlySqlite() override { chmod(folder.c_str(), 0700); }

  // Root may write anything, unless it gives that up.
  Outcome call(const std::string& word, const Lines& options = {}) const {
    Lines command = fixture.command({word}, options);
    if (geteuid() == 0) command.insert(command.begin(), {"setpriv", "--bounding-set=-dac_override"});
    return run(command);
  }

  Fixture fixture{Engine::Sqlite};
  const trail::TableDef t = keyed_table("SHOP.T", {"A"});
  const std::string file = fixture.db.name();
  const std::string folder = std::filesystem::path(file).parent_path();
};

TEST_F(ReadOnlySqlite, AFileStopsTheGroupAtOnceAndCanStillBeRead) {
  ASSERT_EQ(chmod(file.c_str(), 0400), 0);
  EXPECT_THAT(call("run", {"--once"}), fails(errors::kReadOnly, {file}));
  fixture.commit(2, {insert(t, {2, "b"})});
  EXPECT_THAT(call("run"), fails(errors::kReadOnly, {file}));
  EXPECT_THAT(call("check"), fails(errors::kNotReady, {"write access to " + file}));
  EXPECT_THAT(call("verify"), succeeds({"verified 1 rows"}));

  for (const auto& entry : std::filesystem::directory_iterator(folder)) chmod(entry.path().c_str(), 0600);
  EXPECT_THAT(call("run", {"--once"}), succeeds());
  EXPECT_EQ(fixture.rows("select id from h order by _seq"), (Lines{"1", "2"}));
}

TEST_F(ReadOnlySqlite, AFolderIsNamedAsTheCause) {
  ASSERT_EQ(chmod(folder.c_str(), 0500), 0);
  EXPECT_THAT(call("run"), fails(errors::kReadOnly, {"its folder is read-only"}));
  EXPECT_THAT(call("verify"), fails(errors::kReadOnly, {"copy it to another folder"}));
}

}  // namespace
}  // namespace trailkeep::test
