#include "simulation/scenario.h"

#include <fmt/core.h>

#include <array>

namespace trailkeep::test {

Scenario::Scenario(Dice& dice) {
  using Policy = Setup::Policy;
  setup.has_replica = !dice.one_in(4);
  setup.has_managed_history = dice.one_in(3);
  setup.has_own_history = !dice.one_in(3) || (!setup.has_replica && !setup.has_managed_history);
  setup.policy = dice.one_of(std::array{Policy::Stop, Policy::Ignore, Policy::Discard,
                                        Policy::DiscardTransaction, Policy::HandleCollisions});
  if (!dice.one_in(4)) setup.batch_changes = dice.one_of(std::array<size_t, 3>{1, 4, 15});
  batch_bytes = dice.one_of(std::array<size_t, 3>{1, 2'000, 1'000'000});
  daemons = dice.one_in(5) ? 2 : 1;
  honours_locks = dice.one_in(3);
  writers_share = dice.from(3, 9);

  const size_t count = dice.from(6, 20);
  Source::Habits habits{.odds_of_bad_change = dice.one_of(std::array<size_t, 3>{0, 8, 25})};
  if (dice.one_in(6)) habits.adds_column_after = dice.below(count);
  Source source(dice.any(), habits);
  while (transactions.size() < count) transactions.push_back(source.next());
}

std::string Scenario::description() const {
  return fmt::format("{} transactions, {} daemons, locks {}, batches of {} bytes\n{}", transactions.size(),
                     daemons, honours_locks ? "honoured" : "of no use", batch_bytes, setup.yaml());
}

}  // namespace trailkeep::test
