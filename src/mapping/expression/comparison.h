#pragma once

#include <compare>

#include "expression/compiler.h"

namespace trailkeep::mapping::expression {

// Compares the values of two expressions by their types.
class Comparison {
 public:
  enum class Use { Equality, Order, TimeBetween };

  // Throws Error(Config) if no such comparison can be exact.
  Comparison(const Expr& left, const Expr& right, Use use, const Compiler& compiler);

  // What each side should be compiled as.
  Meaning wanted() const { return domain_; }

  // Of present values. Unordered if one cannot be read as the type of the other.
  std::partial_ordering operator()(const Value& left, const Value& right, Arena& arena) const;

  // Whole seconds from the left time to the right one; nothing unless both are finite times.
  std::optional<int64_t> seconds_between(const Value& left, const Value& right) const;

 private:
  struct Side {
    Meaning meaning = Meaning::Unknown;
    bool keeps_blanks = false;
    uint8_t float_bits = 0;  // if it is read as one of PostgreSQL's floats
    TimeZone zone;           // of its times that have none
  };

  static Side side_of(const Expr& expr, const Compiler& compiler);
  void check(const Expr& expr, const Side& side) const;
  std::partial_ordering compare_times(const Value& left, const Value& right) const;
  std::partial_ordering compare_texts(const Value& left, const Value& right, Arena& arena) const;

  Side left_;
  Side right_;
  Meaning domain_ = Meaning::Unknown;  // if unknown, the kinds of the values decide
};

}  // namespace trailkeep::mapping::expression
