#include "phrases.h"

#include <algorithm>

#include "expression_syntax.h"
#include "trailkeep/base/text.h"
#include "trailkeep/params/load.h"
#include "vocabulary.h"

namespace trailkeep::params {
namespace {

constexpr size_t kMaxGroupName = 48;
constexpr uint64_t kSecondsPerDay = 86400;
constexpr uint64_t kMaxRetries = 1'000'000;
constexpr size_t kMaxErrorRules = 1000;

constexpr Keyword<uint64_t> kTimeUnits[] = {
    {"seconds", 1},
    {"second", 1},
    {"secs", 1},
    {"sec", 1},
    {"s", 1},
    {"minutes", 60},
    {"minute", 60},
    {"mins", 60},
    {"min", 60},
    {"hours", 3600},
    {"hour", 3600},
    {"days", kSecondsPerDay},
    {"day", kSecondsPerDay},
};

WrittenTime read_time(Tokens& tokens) {
  const Location place = tokens.place();
  std::string text = tokens.bare("a time");
  if (tokens.more()) text += " " + tokens.bare("a time");
  if (tokens.more()) text += tokens.bare("an offset");
  auto time = parse_date_time(text);
  if (!time || time->parts == DateTime::Parts::TimeOnly)
    refuse(place, "expected a time, as in 2026-03-27 14:30:00");
  time->parts = DateTime::Parts::Both;
  return {*time, place};
}

// ON or IGNORE before an operation, and not a column of that name.
bool accept_before_operation(Tokens& tokens, std::string_view word) {
  const Token& next = tokens.peek(1);
  return next.is_word() && !next.is("AND") && !next.is("OR") && tokens.accept(word);
}

// In TZ an offset after a name counts westward, as POSIX says: CST-8 is China, and GMT+5 is New York.
std::string zone_of_variable(std::string value, const Location& place) {
  if (value.starts_with(':')) value.erase(0, 1);
  const size_t offset = value.find_first_of("+-0123456789");
  if (offset != std::string::npos && is_plain_name(value.substr(0, offset)) && !TimeZone::find(value)) {
    std::string posix = fmt::format("<{}>{}", value.substr(0, offset), value.substr(offset));
    if (TimeZone::find(posix)) return posix;
    refuse(place, "expected a time zone, as in Europe/Paris, CST-8 or CET-1CEST,M3.5.0,M10.5.0/3");
  }
  return checked_zone(std::move(value), place);
}

}  // namespace

std::string checked_group_name(std::string_view name, const Location& place) {
  std::string lower = to_lower(name);
  if (lower.empty() || lower.size() > kMaxGroupName || lower[0] == '-' ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-$#") != std::string::npos) {
    refuse(place, "a group's name is up to {} ASCII letters, digits, _, -, $ and #", kMaxGroupName);
  }
  return lower;
}

std::string checked_zone(std::string zone, const Location& place) {
  // ICU also knows Java's abbreviations, by which BST is Bangladesh and CST is never China.
  const bool is_abbreviation = zone.size() == 3 && is_plain_name(zone) &&
                               !contains("UTC UCT GMT EST MST HST CET EET MET WET PRC ROC ROK", zone);
  if (is_abbreviation || !TimeZone::find(zone))
    refuse(place, "expected a time zone, as in Europe/Paris, UTC or +09:00");
  return zone;
}

NamePattern checked_target(NamePattern target, const Location& place) {
  for (const auto& part : target.parts) {
    if (!part.quoted && part.text.find('?') != std::string::npos)
      refuse(place, "a target's only wildcard is *");
  }
  return target;
}

NamePattern in_catalog(NamePattern source, const std::optional<NamePattern::Part>& catalog) {
  if (catalog && source.parts.size() == 2) source.parts.insert(source.parts.begin(), *catalog);
  return source;
}

NamePattern::Part read_catalog(Tokens& tokens) {
  const Location place = tokens.place();
  const NamePattern name = tokens.table();
  if (name.parts.size() != 1) refuse(place, "a container's name has one part");
  return name.parts[0];
}

uint64_t read_size(Tokens& tokens, int shift) {
  return tokens.count("a size", 1, kMaxCount >> shift) << shift;
}

std::chrono::seconds read_duration(Tokens& tokens) {
  const Location place = tokens.place();
  const uint64_t count = tokens.count("a number and a unit, as in 5 minutes", 0, kMaxCount);
  const std::chrono::seconds time(count * tokens.one_of(kTimeUnits));
  if (time > std::chrono::days(10'000)) refuse(place, "the time is at most 10000 days");
  return time;
}

std::chrono::seconds parse_duration(std::string_view text, const std::string& origin) {
  Tokens tokens = Tokens::of_phrase(text, {origin, 1, 1});
  const std::chrono::seconds time = read_duration(tokens);
  tokens.expect_end();
  return time;
}

void read_apply_delay(Tokens& tokens, Draft& draft) {
  const Location place = tokens.place();
  draft.group.apply_delay = read_duration(tokens);
  if (draft.group.apply_delay > std::chrono::days(7)) refuse(place, "the delay is at most 7 days");
}

void read_report_count(Tokens& tokens, Draft& draft) {
  tokens.accept("EVERY");
  const uint64_t count = tokens.count("a number of records, seconds, minutes or hours", 1, 1'000'000'000);
  if (tokens.accept("RECORDS") || tokens.accept("RECORD") || tokens.at_end() || tokens.peek().is(",")) {
    draft.group.report_every_records = count;
  } else {
    const uint64_t seconds = count * tokens.one_of(kTimeUnits);
    draft.group.report_interval = std::chrono::seconds(std::min(seconds, 365 * kSecondsPerDay));
  }
  if (tokens.more()) tokens.accept("RATE");
}

void read_bad_characters(Tokens& tokens, Draft& draft) {
  BadCharacterPolicy& policy = draft.group.bad_characters = {};
  const bool space = tokens.peek().is("SPACE");
  policy.action = tokens.one_of(kBadCharacterActions);
  if (policy.action == BadCharacterPolicy::Action::Substitute) {
    const Location place = tokens.place();
    policy.substitute = space ? " " : unescape(tokens.bare("the text to substitute"), place);
  }
  while (tokens.more()) {
    if (tokens.accept("NOWARNING")) {
      policy.warn = false;
    } else if (!tokens.accept("FORCECHECK")) {  // text is always checked
      tokens.expected("FORCECHECK or NOWARNING");
    }
  }
}

void read_source_charset(Tokens& tokens, Draft& draft) {
  bool overrides = tokens.accept("OVERRIDE");
  if (tokens.peek().is("PASSTHRU")) {
    refuse(tokens.place(),
           "PASSTHRU is not supported: text reaches the target as Unicode. Name the character set that the "
           "bytes are really in, with OVERRIDE");
  }
  draft.group.source.charset = tokens.bare("a character set");
  if (tokens.more()) overrides |= tokens.accept("OVERRIDE");
  draft.group.source.override_charset = overrides;
}

void read_begin(Tokens& tokens, Draft& draft) { draft.begin = read_time(tokens); }

void read_end(Tokens& tokens, Draft& draft) {
  draft.end.reset();
  draft.group.end_at_start_time = tokens.accept("RUNTIME");
  if (!draft.group.end_at_start_time) draft.end = read_time(tokens);
}

void set_variable(Draft& draft, const std::string& name, const std::string& value, const Location& place) {
  if (!is_plain_name(name)) refuse(place, "expected a variable's name");
  draft.group.environment[name] = value;
  if (name == "TZ") draft.group.time_zone = zone_of_variable(value, place);
}

std::string read_error_code(Tokens& tokens) {
  const Location place = tokens.place();
  std::string code = to_upper(tokens.bare("an error's number, DEFAULT or DEFAULT2"));
  if (code == "DEFAULT" || code == "DEFAULT2") return to_lower(code);
  if (code.starts_with("ORA-")) code.erase(0, 3);
  if (code.starts_with('-')) code.erase(0, 1);
  if (is_digits(code) && code.size() <= 10) {
    return code.substr(std::min(code.find_first_not_of('0'), code.size() - 1));
  }
  const bool sqlstate = code.size() == 5 && is_plain_name(code) && code.find_first_of("0123456789") < 5;
  if (!sqlstate) refuse(place, "expected an error's number, a SQLSTATE, DEFAULT or DEFAULT2");
  return code;
}

ErrorRule read_error_response(Tokens& tokens, std::string error) {
  using std::chrono::milliseconds;
  ErrorRule rule{.error = std::move(error), .response = tokens.one_of(kResponses)};
  const bool retries = rule.response == ErrorRule::Response::RetryOperation ||
                       rule.response == ErrorRule::Response::RetryTransaction;
  while (retries && tokens.more()) {
    if (tokens.accept("MAXRETRIES")) {
      rule.max_retries = static_cast<int>(tokens.count("a number of retries", 0, kMaxRetries));
    } else if (tokens.accept("DELAYSECS")) {
      rule.delay = milliseconds(1000 * tokens.count("seconds", 0, kSecondsPerDay));
    } else if (tokens.accept("DELAYCSECS")) {
      rule.delay = milliseconds(10 * tokens.count("hundredths of a second", 0, 100 * kSecondsPerDay));
    } else {
      break;
    }
  }
  if (rule.error == "default2" && is_exception(rule)) {
    refuse(tokens.place(),
           "DEFAULT2 says what to do when there is no exceptions map, so it cannot ask for one");
  }
  return rule;
}

void add_error_rule(std::vector<ErrorRule>& rules, ErrorRule rule, const Location& place) {
  std::erase_if(rules, [&](const ErrorRule& earlier) { return earlier.error == rule.error; });
  if (rules.size() == kMaxErrorRules) refuse(place, "a map has at most {} error rules", kMaxErrorRules);
  rules.push_back(std::move(rule));
}

Filter read_filter(Tokens& tokens) {
  Filter filter;
  Operations named = kNoOperations;
  bool has_condition = false;
  while (tokens.more() && !tokens.peek().is(")")) {
    if (accept_before_operation(tokens, "ON")) {
      named.*tokens.one_of(kOperations) = true;
    } else if (accept_before_operation(tokens, "IGNORE")) {
      filter.tested.*tokens.one_of(kOperations) = false;
    } else if (tokens.accept("RAISEERROR")) {
      tokens.accept("-");
      filter.raise_error = static_cast<int>(tokens.count("an error's number", 1, INT32_MAX));
    } else if (std::exchange(has_condition, true)) {
      tokens.expected("an operator: a filter has one condition");
    } else {
      filter.condition = read_expression(tokens);
    }
  }
  if (!has_condition) tokens.expected("a condition");
  for (const auto& operation : kOperations) {
    if (has_any(named) && !(named.*operation.meaning)) filter.tested.*operation.meaning = false;
  }
  return filter;
}

}  // namespace trailkeep::params
