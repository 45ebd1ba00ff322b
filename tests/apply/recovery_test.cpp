// One test for each row of the table in recovery.h.

#include "session/recovery.h"

#include <gtest/gtest.h>

namespace trailkeep::apply {
namespace {

using Action = Recovery::Action;
using State = Recovery::State;
using Stage = BatchFailure::Stage;

Position rba(uint64_t offset) { return {0, offset}; }

// Its changes are at RBA 1, 2, 3 and so on.
Extent extent_of(uint64_t transactions, uint64_t changes) {
  return {rba(1), rba(changes), transactions, changes};
}

BatchFailure refusal_of(Extent extent, Stage stage = Stage::Writes) {
  return {RowError(RowError::Cause::Rejected, "refused"), extent, stage};
}

trail::Transaction transaction_at(uint64_t offset) {
  trail::Transaction transaction;
  transaction.begin = rba(offset);
  return transaction;
}

class Transitions : public testing::Test {
 protected:
  // The smallest number of changes at which it commits.
  uint64_t batch_limit() const {
    uint64_t changes = 1;
    while (!recovery.should_commit(extent_of(1, changes))) ++changes;
    return changes;
  }
  bool is_written_singly(uint64_t offset) const {
    return recovery.wants_single_write(rba(offset), rba(offset));
  }
  bool is_first_of_its_commit(uint64_t offset) const {
    return recovery.should_commit_before(transaction_at(offset), extent_of(1, 1));
  }

  Recovery recovery{std::nullopt};
};

TEST_F(Transitions, ARefusedCommitOfOneTransactionBlamesIt) {
  EXPECT_EQ(recovery.batch_refused(refusal_of(extent_of(1, 500), Stage::Commit)), Action::BlameTransaction);
  EXPECT_EQ(recovery.state(), State::Batching);
}

TEST_F(Transitions, NewConflictsAreWrittenSinglyAndTheBatchKeepsItsSize) {
  BatchFailure failure = refusal_of(extent_of(50, 1000));
  failure.conflicts = {rba(7)};
  EXPECT_EQ(recovery.batch_refused(failure), Action::ReadAgain);
  EXPECT_EQ(recovery.state(), State::Batching);
  EXPECT_TRUE(is_written_singly(7));
  EXPECT_FALSE(is_written_singly(8));
  EXPECT_EQ(batch_limit(), 2000);
  EXPECT_TRUE(is_first_of_its_commit(1001));

  EXPECT_EQ(recovery.batch_refused(failure), Action::ReadAgain);
  EXPECT_EQ(recovery.state(), State::Shrinking);
}

TEST_F(Transitions, ARefusalWithNothingLeftToNarrowBlamesOurOwnRow) {
  EXPECT_EQ(recovery.batch_refused(refusal_of(extent_of(1, 0))), Action::BlameOwnRow);
  EXPECT_EQ(recovery.batch_refused(refusal_of(extent_of(1, 5))), Action::ReadAgain);
  EXPECT_EQ(recovery.batch_refused(refusal_of(extent_of(1, 5))), Action::BlameOwnRow);
}

TEST_F(Transitions, ALongBatchOfSeveralTransactionsShrinksToAQuarter) {
  EXPECT_EQ(recovery.batch_refused(refusal_of(extent_of(2, 1000))), Action::ReadAgain);
  EXPECT_EQ(recovery.state(), State::Shrinking);
  EXPECT_EQ(batch_limit(), 250);
  EXPECT_FALSE(is_written_singly(1));
}

TEST_F(Transitions, WritesThatPassedAloneAreCommittedAlone) {
  const BatchFailure failure = refusal_of(extent_of(10, 100), Stage::Commit);
  ASSERT_EQ(recovery.batch_refused(failure), Action::ReadAgain);
  EXPECT_EQ(recovery.batch_refused(failure), Action::ReadAgain);
  EXPECT_EQ(recovery.state(), State::CommittingSingly);
  EXPECT_EQ(batch_limit(), 1);
  EXPECT_TRUE(is_written_singly(100));
}

TEST_F(Transitions, AShortBatchOrOneTransactionIsWrittenSingly) {
  for (const Extent& extent : {extent_of(10, 200), extent_of(1, 100'000)}) {
    recovery = Recovery(std::nullopt);
    EXPECT_EQ(recovery.batch_refused(refusal_of(extent)), Action::ReadAgain);
    EXPECT_EQ(recovery.state(), State::WritingSingly);
    EXPECT_TRUE(is_written_singly(extent.changes));
    EXPECT_FALSE(is_written_singly(extent.changes + 1));
  }
}

TEST_F(Transitions, ATemporaryErrorReconnects) {
  EXPECT_EQ(recovery.transaction_failed(transaction_at(9), {errors::kTargetUnavailable, ""}, extent_of(3, 9)),
            Action::Reconnect);
  EXPECT_FALSE(is_first_of_its_commit(9));
}

TEST_F(Transitions, AnErrorInTheFirstTransactionOfACommitIsFinal) {
  EXPECT_EQ(recovery.transaction_failed(transaction_at(1), {errors::kBadValue, ""}, extent_of(1, 1)),
            Action::Stop);
}

TEST_F(Transitions, AnErrorInALaterTransactionLetsTheEarlierOnesCommit) {
  EXPECT_EQ(recovery.transaction_failed(transaction_at(9), {errors::kBadValue, ""}, extent_of(2, 9)),
            Action::ReadAgain);
  EXPECT_TRUE(is_first_of_its_commit(9));
  EXPECT_FALSE(is_first_of_its_commit(8));
}

TEST_F(Transitions, ARetryIsRememberedUntilItsTransactionIsCommitted) {
  recovery.retry_requested(transaction_at(9), {.attempts = 2});
  recovery.rolled_back_to(rba(9));
  EXPECT_TRUE(is_first_of_its_commit(9));
  EXPECT_EQ(recovery.retry_state_of(transaction_at(9)).attempts, 2);
  EXPECT_EQ(recovery.retry_state_of(transaction_at(8)).attempts, 0);
  recovery.rolled_back_to(rba(10));
  EXPECT_EQ(recovery.retry_state_of(transaction_at(9)).attempts, 0);
}

TEST_F(Transitions, BatchesGrowAgainOnlyPastTheRefusedOne) {
  ASSERT_EQ(recovery.batch_refused(refusal_of(extent_of(2, 1000))), Action::ReadAgain);
  recovery.commit_sent(rba(1000));
  EXPECT_EQ(recovery.state(), State::Shrinking);
  EXPECT_EQ(batch_limit(), 250);
  recovery.commit_sent(rba(1001));
  EXPECT_EQ(recovery.state(), State::Batching);
  EXPECT_EQ(batch_limit(), 500);
}

}  // namespace
}  // namespace trailkeep::apply
