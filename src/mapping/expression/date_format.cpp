#include "expression/date_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "expression/conversions.h"
#include "trailkeep/base/text.h"

namespace trailkeep::mapping::expression {
namespace {

struct DateToken {
  std::string_view text;
  DatePart part;
};

// Of two that begin alike, the longer comes first.
constexpr DateToken kDateTokens[] = {
    {"JTSLCT", DatePart::JulianLocal},
    {"JTSGMT", DatePart::JulianUtc},
    {"JTS", DatePart::JulianUtc},
    {"JUL", DatePart::JulianDay},
    {"CDATE", DatePart::UnixSeconds},
    {"TTS", DatePart::NonStop},
    {"YYYY", DatePart::Year},
    {"YY", DatePart::ShortYear},
    {"CC", DatePart::Century},
    {"MMM", DatePart::MonthName},
    {"MM", DatePart::Month},
    {"DDD", DatePart::DayOfYear},
    {"DD", DatePart::Day},
    {"DOW0", DatePart::WeekdayFrom0},
    {"DOW1", DatePart::WeekdayFrom1},
    {"DOWA", DatePart::WeekdayName},
    {"HH", DatePart::Hour},
    {"MI", DatePart::Minute},
    {"SS", DatePart::Second},
};

constexpr std::string_view kMonthNames = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";
constexpr std::string_view kWeekdayNames = "SUNMONTUEWEDTHUFRISAT";
constexpr size_t kNanoDigits = 9;

bool is_count(DatePart part) { return part >= DatePart::JulianDay && part < DatePart::Literal; }
bool is_of_day(DatePart part) { return part >= DatePart::Hour && part <= DatePart::Fraction; }
bool is_named(DatePart part) { return part == DatePart::MonthName || part == DatePart::WeekdayName; }
bool is_numeral(char byte) { return byte >= '0' && byte <= '9'; }
bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

size_t width_of(const DateFormat::Piece& piece) {
  if (is_named(piece.part)) return 3;
  return piece.part == DatePart::WeekdayFrom0 || piece.part == DatePart::WeekdayFrom1 ? 1 : piece.text.size();
}

DateFormat::Piece next_piece(std::string_view format, const params::Location& place) {
  for (const DateToken& token : kDateTokens) {
    if (equal_ignoring_case(format.substr(0, token.text.size()), token.text)) {
      return {token.part, std::string(token.text)};
    }
  }
  const size_t fraction = std::min(format.find_first_not_of("Ff"), format.size());
  if (fraction >= 2 && fraction <= kNanoDigits) return {DatePart::Fraction, std::string(fraction, 'F')};
  if (is_letter(format[0]) && format[0] != 'T' && format[0] != 'Z') {
    refuse(place,
           "a date format cannot continue with {}: its parts are YYYY, YY, CC, MM, MMM, DD, DDD, DOW0, DOW1, "
           "DOWA, HH, MI, SS, FFFFFF, JUL, JTS, JTSGMT, JTSLCT, CDATE and TTS",
           format);
  }
  return {DatePart::Literal, std::string(1, format[0])};
}

// Any punctuation stands for any other, since a blank and a colon both occur before the hour.
bool take_literal(std::string_view& text, char literal) {
  const auto is_punctuation = [](char byte) {
    return byte == 'T' || (!is_letter(byte) && !is_numeral(byte));
  };
  if (text.empty() || (text[0] != literal && !(is_punctuation(text[0]) && is_punctuation(literal))))
    return false;
  text.remove_prefix(1);
  return true;
}

std::optional<int64_t> take_name(std::string_view& text, DatePart part) {
  const std::string_view names = part == DatePart::MonthName ? kMonthNames : kWeekdayNames;
  for (size_t i = 0; i < names.size(); i += 3) {
    if (!equal_ignoring_case(text.substr(0, 3), names.substr(i, 3))) continue;
    text.remove_prefix(3);
    return i / 3 + (part == DatePart::MonthName ? 1 : 0);
  }
  return std::nullopt;
}

// `set_apart`: no other digits touch the piece, so it may have fewer than its width.
std::optional<int64_t> take_numerals(std::string_view& text, const DateFormat::Piece& piece, bool set_apart) {
  const size_t width = width_of(piece);
  const bool fraction = piece.part == DatePart::Fraction;
  const size_t run = static_cast<size_t>(std::ranges::find_if_not(text, is_numeral) - text.begin());
  const size_t length = std::min(run, fraction && set_apart ? kNanoDigits : width);
  const bool may_be_short = set_apart && piece.part > DatePart::Year;
  int64_t number = 0;
  if (length == 0 || (length < width && !may_be_short)) return std::nullopt;
  std::from_chars(text.data(), text.data() + length, number);
  text.remove_prefix(length);
  for (size_t i = length; fraction && i < kNanoDigits; ++i) number *= 10;
  return number;
}

void set_whole(DateFields& fields, const DateTime& time) {
  for (const DatePart part : {DatePart::Year, DatePart::Month, DatePart::Day, DatePart::Hour,
                              DatePart::Minute, DatePart::Second, DatePart::Fraction}) {
    if (time.parts != DateTime::Parts::DateOnly || !is_of_day(part)) fields.set(part, part_of(time, part));
  }
  if (time.zone != DateTime::Zone::None) fields.offset_minutes = time.offset_minutes;
}

}  // namespace

DateFormat::DateFormat(const Expr& format, Use use) {
  if (format.kind == Expr::Kind::Name) refuse(format.location, "expected a date format in quotes");
  for (std::string_view rest = literal_of(format, "a date format"); !rest.empty();) {
    const Piece& piece = pieces_.emplace_back(next_piece(rest, format.location));
    rest.remove_prefix(piece.text.size());
    width_ += width_of(piece);
    const bool oracle_style =
        (piece.part == DatePart::Hour && (rest.starts_with("24") || rest.starts_with("12"))) ||
        (piece.part == DatePart::Fraction && !rest.empty() && is_numeral(rest[0]));
    if (oracle_style)
      refuse(format.location, "write HH for the hour of 24, and an F for each digit of a fraction");
    if (is_count(piece.part) && piece.text.size() != format.text.size()) {
      refuse(format.location, "{} must be the whole format", piece.text);
    }
    if (piece.part == DatePart::NonStop && use == Use::Output)
      refuse(format.location, "TTS is for input only");
  }
  if (std::ranges::all_of(pieces_, [](const Piece& piece) { return piece.part == DatePart::Literal; })) {
    refuse(format.location, "this date format names no part of a date");
  }
}

bool DateFormat::gives_year() const {
  return std::ranges::any_of(pieces_, [](const Piece& piece) {
    return piece.part == DatePart::Year || piece.part == DatePart::ShortYear || is_count(piece.part);
  });
}

bool DateFormat::needs_year() const {
  return gives_year() || std::ranges::any_of(pieces_, [](const Piece& piece) {
           return piece.part == DatePart::Century ||
                  (piece.part >= DatePart::DayOfYear && piece.part <= DatePart::WeekdayName);
         });
}

void DateFormat::read_time(const DateTime& time, DateFields& fields) const {
  for (const Piece& piece : pieces_) {
    if (piece.part == DatePart::Literal) continue;
    // A real date has its century, whatever the format says.
    const DatePart part = piece.part == DatePart::ShortYear ? DatePart::Year : piece.part;
    fields.set(part, part_of(time, part));
    if (part == DatePart::Hour && time.zone != DateTime::Zone::None)
      fields.offset_minutes = time.offset_minutes;
  }
}

bool DateFormat::read_text(std::string_view text, DateFields& fields) const {
  const auto is_digits_at = [this](size_t i) {
    return i < pieces_.size() && pieces_[i].part != DatePart::Literal && !is_named(pieces_[i].part);
  };
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const Piece& piece = pieces_[i];
    if (piece.part == DatePart::Literal) {
      if (text.empty() && i + 2 == pieces_.size() && pieces_.back().part == DatePart::Fraction) return true;
      if (!take_literal(text, piece.text[0])) return false;
      continue;
    }
    const bool set_apart =
        !is_digits_at(i + 1) && (piece.part == DatePart::Fraction || i == 0 || !is_digits_at(i - 1));
    const auto number =
        is_named(piece.part) ? take_name(text, piece.part) : take_numerals(text, piece, set_apart);
    if (!number) return false;
    fields.set(piece.part, *number);
  }
  return text.empty();
}

bool DateFormat::read(const Value& value, const TimeZone& zone, DateFields& fields, Arena& arena) const {
  if (is_count(pieces_[0].part)) {
    const auto count = integer_of(value, arena);
    const auto time = count ? time_from_count(pieces_[0].part, *count, zone) : date_time_of(value);
    if (time) set_whole(fields, *time);
    return time && time->parts != DateTime::Parts::TimeOnly;
  }
  if (value.is_number()) {
    const auto number = integer_of(value, arena);
    return number && *number >= 0 && read_text(fmt::format("{:0{}}", *number, width_), fields);
  }
  if (value.kind() != Value::Kind::DateTime) {
    DateFields attempt = fields;
    if (read_text(trim(bytes_of(value, arena)), attempt)) {
      fields = attempt;
      return true;
    }
  }
  // A time, or the usual text of one, gives the parts that the format names.
  const auto time = date_time_of(value);
  if (!time || (time->parts == DateTime::Parts::TimeOnly && needs_year())) return false;
  read_time(*time, fields);
  return true;
}

Value DateFormat::write_as_time(const DateTime& time, const TimeZone& zone, Arena& arena) const {
  const auto is_of_date = [](const Piece& piece) { return piece.part < DatePart::Hour; };
  const bool has_date = std::ranges::any_of(pieces_, is_of_date);
  if (is_count(pieces_[0].part) || (has_date && !gives_year())) return write(time, zone, arena);
  if (pieces_.back().part == DatePart::Literal) {
    // The format may end in a zone of its own.
    const Value text = write(time, zone, arena);
    if (parse_date_time(text.view())) return text;
  }
  DateFields fields;
  read_time(time, fields);
  std::optional<DateTime> named = fields.resolve();
  if (!named) return Value::invalid();
  if (!has_date) {
    named->parts = DateTime::Parts::TimeOnly;
    named->seconds %= kSecondsPerDay;
  } else if (std::ranges::none_of(pieces_, is_of_day, &Piece::part)) {
    named->parts = DateTime::Parts::DateOnly;
  }
  if (const auto fraction = std::ranges::find(pieces_, DatePart::Fraction, &Piece::part);
      fraction != pieces_.end())
    named->fraction_digits = static_cast<uint8_t>(fraction->text.size());
  named->nanos -= named->nanos % nanos_per_digit(named->fraction_digits);
  return Value::date_time(*named);
}

Value DateFormat::write(const DateTime& time, const TimeZone& zone, Arena& arena) const {
  if (is_count(pieces_[0].part)) {
    const auto count = count_from_time(pieces_[0].part, time, zone);
    return count ? Value::integer(*count) : Value::invalid();
  }
  char* const first = arena.allocate(width_);
  char* next = first;
  for (const Piece& piece : pieces_) {
    const size_t width = width_of(piece);
    int64_t number = part_of(time, piece.part);
    if (piece.part == DatePart::Literal) {
      *next = piece.text[0];
    } else if (piece.part == DatePart::MonthName) {
      kMonthNames.copy(next, width, static_cast<size_t>(number - 1) * 3);
    } else if (piece.part == DatePart::WeekdayName) {
      kWeekdayNames.copy(next, width, static_cast<size_t>(number) * 3);
    } else {
      for (size_t i = width; piece.part == DatePart::Fraction && i < kNanoDigits; ++i) number /= 10;
      for (size_t i = width; i-- > 0; number /= 10) next[i] = static_cast<char>('0' + number % 10);
    }
    next += width;
  }
  return Value::text({first, width_});
}

}  // namespace trailkeep::mapping::expression
