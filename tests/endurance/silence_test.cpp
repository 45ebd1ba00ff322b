#include <future>
#include <list>

#include "endurance/relay.h"
#include "endurance/rig.h"

namespace trailkeep::test {
namespace {

struct Silence {
  const char* name;
  std::function<void(Relay&)> begin;
  bool comes_first = false;
};

void ride_out(Fixture& fixture, const Silence& silence) {
  SCOPED_TRACE(testing::Message() << fixture.db.engine() << ", " << silence.name);
  Rig rig(fixture);
  Relay relay(fixture.db.url());
  if (silence.comes_first) silence.begin(relay);
  rig.start_daemon(relay.url());
  rig.write(20);
  if (!silence.comes_first) {
    rig.catch_up();
    rig.write(100);
    silence.begin(relay);
  }
  rig.write(100);
  ASSERT_TRUE(eventually([&] { return rig.times_logged("trying again") > 0; }, std::chrono::seconds(90)))
      << rig.daemon().err_so_far();
  EXPECT_GT(relay.silenced(), 0);
  rig.finish();
}

// A statement that is at work for longer than any silence may last.
void wait_out_slow_statement(Fixture& fixture) {
  const Engine engine = fixture.db.engine();
  SCOPED_TRACE(testing::Message() << engine << ", a slow statement");
  Rig rig(fixture, fmt::format("sqlexec: select {}sleep(25)\n", engine == Engine::PostgreSql ? "pg_" : ""));
  rig.write(20);
  rig.start_daemon();
  ASSERT_TRUE(
      eventually([&] { return rig.times_logged("is connected to") + rig.times_logged("trying again") > 0; }));
  EXPECT_EQ(rig.times_logged("trying again"), 0) << rig.daemon().err_so_far();
  rig.finish();
}

// The cases spend their time waiting, so they run side by side.
TEST(SilentConnection, IsGivenUpWhileASlowStatementIsNot) {
  const std::vector<Silence> silences = {
      {"all connections", [](Relay& relay) { relay.silence_all(); }},
      {"the writer's, after a commit", [](Relay& relay) { relay.silence_after("COMMIT"); }},
      {"the first, while it is set up", [](Relay& relay) { relay.silence_after("timeout"); }, true},
  };
  std::list<Fixture> fixtures;
  std::vector<std::future<void>> cases;
  for (const Engine engine : {Engine::PostgreSql, Engine::MySql}) {
    cases.push_back(
        std::async(std::launch::async, wait_out_slow_statement, std::ref(fixtures.emplace_back(engine))));
    for (const Silence& silence : silences)
      cases.push_back(
          std::async(std::launch::async, ride_out, std::ref(fixtures.emplace_back(engine)), silence));
  }
  for (std::future<void>& each : cases) each.get();
}

}  // namespace
}  // namespace trailkeep::test
