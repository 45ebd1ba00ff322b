#pragma once

#include <map>
#include <set>
#include <span>

#include "model/setup.h"
#include "model/source.h"

namespace trailkeep::test {

// What the target must hold after each number of whole transactions. It follows the manual, one change at a
// time, and shares no code with the product. Under Policy::Stop it continues as if told to discard.
class Model {
 public:
  // Each row is written as `a|b|NULL`.
  using Rows = std::span<const std::string>;

  struct State {
    uint64_t csn = 0;
    std::set<std::string> ids_at_csn;
    uint64_t changes = 0;
    std::vector<std::string> items;
    size_t log_rows = 0;
    size_t history_rows = 0;
    size_t exception_rows = 0;
  };

  explicit Model(const Setup& setup) : setup_(setup) {}

  void add(const SourceTransaction& transaction);

  size_t transactions() const { return states_.size() - 1; }
  // How many transactions come before the first that the replica refuses.
  std::optional<size_t> first_refusal() const { return first_refusal_; }
  // How many transactions a checkpoint accounts for; nothing if no number of them gives these.
  std::optional<size_t> count_up_to(uint64_t csn, const std::set<std::string>& ids) const;

  const State& after(size_t transactions) const { return states_.at(transactions); }
  Rows log(const State& state) const { return {log_.data(), state.log_rows}; }
  Rows history(const State& state) const { return {history_.data(), state.history_rows}; }
  Rows exceptions(const State& state) const { return {exceptions_.data(), state.exception_rows}; }

 private:
  // False if it refuses the change.
  bool replicate(const ItemChange& change);
  bool replicate_update(int id, const ItemImage& after);
  void record_history(const SourceTransaction& transaction, const ItemChange& change);
  void discard(const SourceTransaction& transaction, std::string_view table);
  bool handles_collisions() const { return setup_.policy == Setup::Policy::HandleCollisions; }

  Setup setup_;
  std::map<int, ItemImage> items_;
  std::optional<ItemImage> waiting_;  // for its key, which the next change frees
  std::vector<std::string> log_;
  std::vector<std::string> history_;
  std::vector<std::string> exceptions_;
  std::vector<State> states_{1};
  std::optional<size_t> first_refusal_;
};

}  // namespace trailkeep::test
