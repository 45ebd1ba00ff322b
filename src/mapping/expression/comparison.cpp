#include "expression/comparison.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "expression/conversions.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/far_time.h"
#include "trailkeep/value/number.h"

namespace trailkeep::mapping::expression {
namespace {

constexpr auto kUnordered = std::partial_ordering::unordered;

// Any time that a source can have.
struct Moment {
  enum class Rank { MinusInfinity, ZeroDate, Finite, Infinity };

  DateTime time;
  uint32_t picos = 0;
  Rank rank = Rank::Finite;
};

std::optional<Moment> moment_of(const Value& value) {
  if (value.kind() == Value::Kind::DateTime) return Moment{value.as_date_time()};
  if (value.kind() != Value::Kind::Text) return std::nullopt;
  const std::string_view text = trim(value.view());
  if (const auto time = parse_date_time(text)) return Moment{*time};
  if (text == "infinity") return Moment{.rank = Moment::Rank::Infinity};
  if (text == "-infinity") return Moment{.rank = Moment::Rank::MinusInfinity};
  if (const auto fine = parse_fine_time(text)) return Moment{fine->time, fine->picos};
  if (is_zero_date(text) && text.find_first_not_of("0-:. ") == text.npos)
    return Moment{.rank = Moment::Rank::ZeroDate};
  for (const auto parse : {parse_far_year, parse_duration, parse_date_time_in_region}) {
    if (const auto time = parse(text)) return Moment{*time};
  }
  return std::nullopt;
}

// Seconds on a scale that the two share. An instant is read by the clocks of the zone of a time without one,
// which is never ambiguous, as the other way round can be.
int64_t seconds_beside(const DateTime& time, const DateTime& other, const TimeZone& zone_of_other) {
  if (time.zone == DateTime::Zone::None) return time.seconds;
  if (other.zone != DateTime::Zone::None || time.parts == DateTime::Parts::TimeOnly)
    return time.utc_seconds();
  constexpr int64_t kFarthest = 9'000'000'000'000;  // that an Instant holds
  const Instant instant(std::chrono::seconds(std::clamp(time.utc_seconds(), -kFarthest, kFarthest)));
  return time.utc_seconds() + zone_of_other.wall_clock(instant).offset_minutes * 60;
}

bool are_alike(const Moment& a, const Moment& b) {
  return (a.time.parts == DateTime::Parts::TimeOnly) == (b.time.parts == DateTime::Parts::TimeOnly);
}

std::partial_ordering order_of_numbers(const std::optional<Value>& x, const std::optional<Value>& y) {
  if (!x || !y) return kUnordered;
  if (is_finite(*x) && is_finite(*y)) return compare_numbers(*x, *y);
  // As in Oracle and PostgreSQL, NaN is above every other number and equals itself.
  const auto rank = [](const Value& number) {
    return is_finite(number) ? 0 : number.view() == "NaN" ? 2 : number.view().starts_with('-') ? -1 : 1;
  };
  return rank(*x) <=> rank(*y);
}

template <typename Real>
std::optional<double> nearest_float(std::string_view digits) {
  Real real = 0;
  const bool fits = std::from_chars(digits.begin(), digits.end(), real).ec == std::errc();
  return fits ? std::optional<double>(real) : std::nullopt;
}

// Nothing if it is no number, or out of a float's range.
std::optional<double> float_meant(const Value& value, bool is_single, Arena& arena) {
  if (value.kind() == Value::Kind::Float) return value.as_real();
  // Both are exact as doubles, so their quotient is the nearest.
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  if (value.kind() == Value::Kind::Decimal && !is_single) {
    const auto [coefficient, scale] = value.as_decimal();
    if (coefficient > -kLargestExact && coefficient < kLargestExact && scale <= kSmallDigits)
      return static_cast<double>(coefficient) / static_cast<double>(kPowersOfTen[static_cast<size_t>(scale)]);
  }
  const std::string_view digits = trim(bytes_of(value, arena));
  return is_single ? nearest_float<float>(digits) : nearest_float<double>(digits);
}

std::partial_ordering order_of_floats(double x, double y) {
  return std::isnan(x) || std::isnan(y) ? std::isnan(x) <=> std::isnan(y) : x <=> y;
}

std::partial_ordering order_of_csns(const Value& a, const Value& b, Arena& arena) {
  const auto as_numbers = order_of_numbers(to_exact_number(a, arena), to_exact_number(b, arena));
  if (as_numbers != kUnordered) return as_numbers;
  const Csn x(bytes_of(a, arena));
  const Csn y(bytes_of(b, arena));
  if (x.form() != y.form() || (x.form() == Csn::Form::Other && x.text().size() != y.text().size()))
    return kUnordered;
  return x <=> y;
}

Meaning domain_of(Meaning a, Meaning b) {
  for (const Meaning typed :
       {Meaning::Time, Meaning::Uuid, Meaning::Boolean, Meaning::Csn, Meaning::Money, Meaning::Number}) {
    if (a == typed || b == typed) return typed == Meaning::Money ? Meaning::Number : typed;
  }
  return Meaning::Unknown;
}

// Money can be compared with text such as '$1.50'.
Meaning number_meaning(Meaning own, Meaning other) {
  return own == Meaning::Unknown && other == Meaning::Money ? other : own;
}

bool is_literal(const Expr& expr) { return expr.kind == Expr::Kind::Text || expr.kind == Expr::Kind::Number; }

void refuse_inexact(const Expr& expr, const Expr& other, Comparison::Use use, const Compiler& compiler) {
  const auto column = compiler.column_behind(expr);
  if (!column) {
    if (expr.kind == Expr::Kind::QuotedName && is_literal(other)) compiler.require_column(expr);
    return;
  }
  const bool is_binary =
      trail::type_of(compiler.scope().source->columns[*column]).family == ColumnType::Family::Bytes;
  if (is_binary && other.kind == Expr::Kind::Text && other.text.starts_with("\\x"))
    refuse(other.location, "this would be compared as text; for bytes, write @HEXTOBIN('{}')",
           other.text.substr(2));
  const Meaning meaning = compiler.meaning_of(expr);
  // Two images of one column tell whether it has changed.
  const bool by_text_is_exact = use == Comparison::Use::Equality &&
                                (meaning == Meaning::UserType || column == compiler.column_behind(other));
  if ((meaning != Meaning::UserType && meaning != Meaning::Opaque) || by_text_is_exact) return;
  const trail::ColumnDef& definition = compiler.scope().source->columns[*column];
  refuse(expr.location,
         "{} has type {}, whose {} only the source knows; to compare its text, use @STREQ or @STRCMP",
         definition.name, definition.native_name, use == Comparison::Use::Equality ? "equality" : "order");
}

void refuse_collated(const Expr& expr, const Expr& other, Comparison::Use use, const Compiler& compiler) {
  const auto column = compiler.column_behind(expr);
  if (!column) return;
  const trail::TableDef& source = *compiler.scope().source;
  const trail::Collation collation = trail::details_of(source, source.columns[*column]).collation;
  const bool is_order = use == Comparison::Use::Order;
  if (is_order ? collation == trail::Collation::Bytewise
               : collation != trail::Collation::Loose || column == compiler.column_behind(other))
    return;
  refuse(expr.location, "{} has a collation whose {} only the source knows; to compare its bytes, use {}",
         source.columns[*column].name, is_order ? "order" : "equality",
         is_order ? "@STRCMP, as in @STRCMP(a, b) < 0" : "@STREQ");
}

}  // namespace

Comparison::Comparison(const Expr& left, const Expr& right, Use use, const Compiler& compiler)
    : left_(side_of(left, compiler)),
      right_(side_of(right, compiler)),
      domain_(domain_of(left_.meaning, right_.meaning)) {
  refuse_inexact(left, right, use, compiler);
  refuse_inexact(right, left, use, compiler);
  if (domain_ == Meaning::Unknown && use != Use::TimeBetween) {
    refuse_collated(left, right, use, compiler);
    refuse_collated(right, left, use, compiler);
  }
  if (compiler.column_behind(right)) check(left, left_);
  if (compiler.column_behind(left)) check(right, right_);
  // PostgreSQL reads a quoted constant as the type of the other side, and widens all else to a double.
  if (left.kind == Expr::Kind::Text) left_.float_bits = right_.float_bits;
  if (right.kind == Expr::Kind::Text) right_.float_bits = left_.float_bits;
  // Trailing blanks count as the type of a column says, on both sides unless both are columns.
  if (!compiler.column_behind(left)) left_.keeps_blanks = right_.keeps_blanks;
  if (!compiler.column_behind(right)) right_.keeps_blanks = left_.keeps_blanks;
}

Comparison::Side Comparison::side_of(const Expr& expr, const Compiler& compiler) {
  Side side{.meaning = compiler.meaning_of(expr), .zone = compiler.environment().time_zone};
  const std::optional<size_t> column = compiler.column_behind(expr);
  if (!column) return side;
  const trail::TableDef& source = *compiler.scope().source;
  const ColumnType type = trail::type_of(source.columns[*column]);
  if (trail::is_from_our_extract(source) && type.family == ColumnType::Family::Float)
    side.float_bits = type.bits;
  // GoldenGate ignores them in any text.
  side.keeps_blanks = trail::is_from_our_extract(source) && side.meaning != Meaning::PaddedText;
  const std::string& stated = compiler.environment().group->source.time_zone;
  if (const std::string& name = stated.empty() ? source.time_zone : stated; !name.empty())
    side.zone = TimeZone::find(name).value_or(side.zone);
  return side;
}

// Refuses a side that no row could make comparable with the column on the other.
void Comparison::check(const Expr& expr, const Side& side) const {
  const bool is_text = expr.kind == Expr::Kind::Text;
  const bool is_number = side.meaning == Meaning::Number || side.meaning == Meaning::Money;
  const bool is_truth = side.meaning == Meaning::Boolean;
  const Value literal = Value::text(expr.text);
  Arena arena;
  if (domain_ == Meaning::Time &&
      (is_text ? !moment_of(literal) : is_number || is_truth || side.meaning == Meaning::Uuid)) {
    refuse(expr.location,
           "expected a date or time, as in '2026-03-27', '14:30:00' or '2026-03-27 14:30:00+01'");
  }
  if (domain_ == Meaning::Uuid && (is_text ? !uuid_meant(literal, arena) : is_number || is_truth))
    refuse(expr.location, "expected a UUID");
  if (domain_ == Meaning::Boolean && is_literal(expr) && !boolean_meant(literal))
    refuse(expr.location, "expected true or false");
  if (domain_ == Meaning::Number && is_text &&
      !number_meant(literal, number_meaning(side.meaning, (&side == &left_ ? right_ : left_).meaning), arena))
    refuse(expr.location, "expected a number");
}

std::partial_ordering Comparison::operator()(const Value& left, const Value& right, Arena& arena) const {
  if (domain_ == Meaning::Boolean) {
    const auto x = boolean_meant(left);
    const auto y = boolean_meant(right);
    return x && y ? *x <=> *y : kUnordered;
  }
  if (left.kind() == Value::Kind::Decimal && right.kind() == Value::Kind::Decimal)
    return compare_numbers(left, right);
  if (domain_ == Meaning::Uuid) {
    const auto x = uuid_meant(left, arena);
    const auto y = uuid_meant(right, arena);
    return x && y ? x->view() <=> y->view() : kUnordered;
  }
  if (domain_ == Meaning::Csn) return order_of_csns(left, right, arena);
  if (domain_ == Meaning::Number && (left_.float_bits != 0 || right_.float_bits != 0)) {
    const auto x = float_meant(left, left_.float_bits == 32, arena);
    const auto y = float_meant(right, right_.float_bits == 32, arena);
    if (x && y) return order_of_floats(*x, *y);
  }
  if (domain_ == Meaning::Number || left.is_number() || right.is_number()) {
    return order_of_numbers(number_meant(left, number_meaning(left_.meaning, right_.meaning), arena),
                            number_meant(right, number_meaning(right_.meaning, left_.meaning), arena));
  }
  if (domain_ == Meaning::Time || left.kind() == Value::Kind::DateTime ||
      right.kind() == Value::Kind::DateTime)
    return compare_times(left, right);
  return compare_texts(left, right, arena);
}

std::partial_ordering Comparison::compare_times(const Value& left, const Value& right) const {
  const auto x = moment_of(left);
  const auto y = moment_of(right);
  if (!x || !y || !are_alike(*x, *y)) return kUnordered;
  if (x->rank != Moment::Rank::Finite || y->rank != Moment::Rank::Finite) return x->rank <=> y->rank;
  return std::tuple(seconds_beside(x->time, y->time, right_.zone), x->time.nanos, x->picos) <=>
         std::tuple(seconds_beside(y->time, x->time, left_.zone), y->time.nanos, y->picos);
}

std::partial_ordering Comparison::compare_texts(const Value& left, const Value& right, Arena& arena) const {
  const auto text_of = [&](const Value& value, const Side& side) {
    const std::string_view text = bytes_of(value, arena);
    return side.keeps_blanks || value.kind() == Value::Kind::Bytes ? text : trim_trailing_spaces(text);
  };
  return text_of(left, left_) <=> text_of(right, right_);
}

std::optional<int64_t> Comparison::seconds_between(const Value& left, const Value& right) const {
  const auto x = moment_of(left);
  const auto y = moment_of(right);
  if (!x || !y || !are_alike(*x, *y) || x->rank != Moment::Rank::Finite || y->rank != Moment::Rank::Finite)
    return std::nullopt;
  return seconds_beside(y->time, x->time, left_.zone) - seconds_beside(x->time, y->time, right_.zone);
}

}  // namespace trailkeep::mapping::expression
