#include <random>

#include "apply/faulty_target.h"
#include "apply/in_process.h"

namespace trailkeep::test {
namespace {

using Fault = FaultyTarget::Fault;

class CommitFaults : public OnEachEngine {
 protected:
  CommitFaults() {
    fixture.db.exec("create table log (id int)");
    fixture.yaml(
        "grouptransops: 1\nmaps:\n  - {source: SHOP.T, target: log, insertallrecords: true}\n  - {source: "
        "SHOP.T, history: h}\n");
  }

  // Each spans two files.
  void write_transactions(int count) {
    for (; count > 0; --count) {
      fixture.begin(static_cast<uint64_t>(rows) + 1);
      fixture.add(insert(t, {++rows}));
      fixture.writer().roll_over();
      fixture.add(insert(t, {++rows}));
      fixture.writer().commit();
    }
    fixture.writer().flush();
  }

  static apply::Services services_with(const std::function<Fault()>& next_fault) {
    return {.connect = [next_fault](const target::Login& login) {
      return std::make_unique<FaultyTarget>(target::connect(login), next_fault);
    }};
  }

  void expect_each_row_once() {
    const std::string count = std::to_string(rows);
    EXPECT_EQ(fixture.value("select count(*), count(distinct id) from log"), count + "|" + count);
    EXPECT_EQ(fixture.value("select count(*), sum(case when _seq = id then 1 else 0 end) from h"),
              count + "|" + count);
  }

  const trail::TableDef t = keyed_table("SHOP.T", {});
  int rows = 0;
};
RUN_ON_EACH_ENGINE(CommitFaults);

TEST_P(CommitFaults, ALostCommitOrALostReplyDoublesNothing) {
  write_transactions(30);
  const params::ReplicatSpec group = load_group(fixture);
  std::mt19937 random(3);
  std::array<int, 3> met{};
  apply::Applier applier(group, services_with([&] {
                           const auto fault = random() % met.size();
                           ++met.at(fault);
                           return static_cast<Fault>(fault);
                         }),
                         {});
  EXPECT_EQ(apply_all(applier), "");
  EXPECT_THAT(met, testing::Each(testing::Gt(5)));
  expect_each_row_once();
}

TEST_P(CommitFaults, AWriterWithAStaleCheckpointCannotCommit) {
  const params::ReplicatSpec group = load_group(fixture);
  apply::Applier paused(group, services_with([] { return Fault::None; }), {});
  apply::Applier other(group, services_with([] { return Fault::None; }), {});
  write_transactions(1);
  ASSERT_EQ(apply_all(paused), "");
  write_transactions(2);
  ASSERT_EQ(apply_all(other), "");
  write_transactions(1);
  EXPECT_EQ(apply_all(paused), "");
  expect_each_row_once();
}

TEST_P(CommitFaults, ALargeTransactionIsOneCommitAndCanBeInterrupted) {
  fixture.begin(1);
  while (rows < 5000) fixture.add(insert(t, {++rows}));
  fixture.writer().commit();
  fixture.close_trail();
  const params::ReplicatSpec group = load_group(fixture);

  // The stop comes with the second commit, which claims the history table just before the rows are applied.
  std::stop_source stop;
  int commits = 0;
  {
    apply::Applier interrupted(group, services_with([&] {
                                 if (++commits == 2) stop.request_stop();
                                 return Fault::None;
                               }),
                               {.stop = stop.get_token(), .batch_bytes = 20'000});
    EXPECT_EQ(interrupted.step().kind, apply::Step::Kind::Ended);
    EXPECT_GT(interrupted.progress().transaction_changes, 0);
  }
  EXPECT_EQ(fixture.value("select count(*) from log"), "0");

  apply::Applier applier(group, {}, {.batch_bytes = 20'000});
  EXPECT_EQ(apply_all(applier), "");
  EXPECT_EQ(applier.progress().revision(), 1);
  expect_each_row_once();
}

}  // namespace
}  // namespace trailkeep::test
