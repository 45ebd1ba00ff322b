#include <filesystem>

#include "history_site.h"

namespace trailkeep::test {
namespace {

class UnwritableOutput : public HistorySite {
 protected:
  void SetUp() override {
    site.commit(1, {insert(t, {1, "a", "b"})});
    ASSERT_THAT(site.run(), succeeds());
  }

  Outcome in_shell(const std::string& script, Lines command) const {
    command.insert(command.begin(), {"sh", "-c", script, "sh"});
    return run(command, {.folder = site.folder.path()});
  }

  const std::string program = program_path("trailkeep");
};
INSTANTIATE_TEST_SUITE_P(On, UnwritableOutput, testing::Values(Engine::PostgreSql),
                         testing::PrintToStringParamName());

TEST_P(UnwritableOutput, FailsEachCommandThatPrints) {
  const std::vector<Lines> commands = {site.command({"digest"}),
                                       site.command({"verify"}),
                                       site.command({"check"}),
                                       site.command({"ddl"}),
                                       site.command({"info"}),
                                       site.command({"info"}, {"--json"}),
                                       site.command({"stats"}),
                                       site.command({"lag"}),
                                       site.command({"report"}),
                                       site.command({"exceptions", "list"}),
                                       site.command({"instantiation", "list"}),
                                       site.command({"asof"}, {"t", "--csn", "1"}),
                                       site.command({"log"}, {"t", "--key", "1"}),
                                       site.command({"prune"}, {"--csn", "1", "--yes"}),
                                       {program, "dump", site.trail_prefix()},
                                       {program, "defgen", site.trail_prefix()},
                                       {program, "init", site.trail_prefix(), "-o", "-"},
                                       {program, "completion"},
                                       {program, "--help"},
                                       {program, "--version"}};
  for (const Lines& command : commands) {
    for (const char* script : {R"(exec "$@" >/dev/full)", R"(exec "$@" >&-)"}) {
      EXPECT_THAT(in_shell(script, command), AnyOf(exits(75, {"cannot write"}), exits(78, {"cannot write"})))
          << command[1] << " " << script;
    }
  }
  // What could not be shown was not done.
  EXPECT_EQ(site.rows("select _op from h_t"), Lines{"insert"});
}

TEST_P(UnwritableOutput, LeavesNoPartOfAFile) {
  const Outcome outcome = in_shell(R"(trap '' XFSZ; ulimit -f 0; exec "$@")",
                                   {program, "init", site.trail_prefix(), "-o", "new.yaml"});
  EXPECT_NE(outcome.exit_code, 0);
  EXPECT_FALSE(std::filesystem::exists(site.folder / "new.yaml"));
}

// The log would otherwise go to whatever is opened first.
TEST_P(UnwritableOutput, AGroupRunsWithItsStreamsClosed) {
  site.commit(2, {insert(t, {2, "a", "b"})});
  EXPECT_THAT(in_shell(R"(exec "$@" <&- 2>&-)", site.command({"run"}, {"--once"})), succeeds());
  EXPECT_THAT(verify(), succeeds({"verified 2 rows"}));
}

}  // namespace
}  // namespace trailkeep::test
