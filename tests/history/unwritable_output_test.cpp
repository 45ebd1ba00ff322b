#include <filesystem>

#include "history_fixture.h"

namespace trailkeep::test {
namespace {

class UnwritableOutput : public HistoryFixture {
 protected:
  void SetUp() override {
    fixture.commit(1, {insert(t, {1, "a", "b"})});
    ASSERT_THAT(fixture.run(), succeeds());
  }

  Outcome in_shell(const std::string& script, Lines command) const {
    command.insert(command.begin(), {"sh", "-c", script, "sh"});
    return run(command, {.folder = fixture.folder.path()});
  }

  const std::string program = program_path("trailkeep");
};
INSTANTIATE_TEST_SUITE_P(On, UnwritableOutput, testing::Values(Engine::PostgreSql),
                         testing::PrintToStringParamName());

TEST_P(UnwritableOutput, FailsEachCommandThatPrints) {
  const std::vector<Lines> commands = {fixture.command({"digest"}),
                                       fixture.command({"verify"}),
                                       fixture.command({"check"}),
                                       fixture.command({"ddl"}),
                                       fixture.command({"info"}),
                                       fixture.command({"info"}, {"--json"}),
                                       fixture.command({"stats"}),
                                       fixture.command({"lag"}),
                                       fixture.command({"report"}),
                                       fixture.command({"exceptions", "list"}),
                                       fixture.command({"instantiation", "list"}),
                                       fixture.command({"asof"}, {"t", "--csn", "1"}),
                                       fixture.command({"log"}, {"t", "--key", "1"}),
                                       fixture.command({"prune"}, {"--csn", "1", "--yes"}),
                                       {program, "dump", fixture.trail_prefix()},
                                       {program, "defgen", fixture.trail_prefix()},
                                       {program, "init", fixture.trail_prefix(), "-o", "-"},
                                       {program, "completion"},
                                       {program, "--help"},
                                       {program, "--version"}};
  for (const Lines& command : commands) {
    for (const char* script : {R"(exec "$@" >/dev/full)", R"(exec "$@" >&-)"}) {
      EXPECT_THAT(in_shell(script, command), fails(errors::kOutputFailed)) << command[1] << " " << script;
    }
  }
  // What could not be shown was not done.
  EXPECT_EQ(fixture.rows("select _op from h_t"), Lines{"insert"});
}

TEST_P(UnwritableOutput, LeavesNoPartOfAFile) {
  const Outcome outcome = in_shell(R"(trap '' XFSZ; ulimit -f 0; exec "$@")",
                                   {program, "init", fixture.trail_prefix(), "-o", "new.yaml"});
  EXPECT_NE(outcome.exit_code, 0);
  EXPECT_FALSE(std::filesystem::exists(fixture.folder / "new.yaml"));
}

// The log would otherwise go to whatever is opened first.
TEST_P(UnwritableOutput, AGroupRunsWithItsStreamsClosed) {
  fixture.commit(2, {insert(t, {2, "a", "b"})});
  EXPECT_THAT(in_shell(R"(exec "$@" <&- 2>&-)", fixture.command({"run"}, {"--once"})), succeeds());
  EXPECT_THAT(verify(), succeeds({"verified 2 rows"}));
}

}  // namespace
}  // namespace trailkeep::test
