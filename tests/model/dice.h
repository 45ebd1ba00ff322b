#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace trailkeep::test {

// A seed gives the same throws with any standard library, which the standard's distributions do not promise.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t any() { return engine_(); }
  size_t below(size_t limit) { return any() % limit; }
  size_t from(size_t lowest, size_t highest) { return lowest + below(highest - lowest + 1); }
  bool one_in(size_t odds) { return below(odds) == 0; }
  template <typename Range>
  auto one_of(const Range& range) {
    return range[below(std::size(range))];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace trailkeep::test
