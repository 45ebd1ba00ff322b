#pragma once

#include "draft.h"
#include "tokens.h"

// Values that are written alike in both languages: after a keyword in a .prm file, and as a YAML value.
namespace trailkeep::params {

inline constexpr uint64_t kMaxCount = 1'000'000'000'000;

std::string checked_group_name(std::string_view name, const Location& place);
std::string checked_zone(std::string zone, const Location& place);
NamePattern checked_target(NamePattern target, const Location& place);
// Puts a name of two parts into the container, if there is one.
NamePattern in_catalog(NamePattern source, const std::optional<NamePattern::Part>& catalog);
NamePattern::Part read_catalog(Tokens& tokens);

// A count of units of 2^`shift` bytes, in bytes.
uint64_t read_size(Tokens& tokens, int shift);

std::chrono::seconds read_duration(Tokens& tokens);      // 3 DAYS
void read_apply_delay(Tokens& tokens, Draft& draft);     // 5 MINUTES
void read_report_count(Tokens& tokens, Draft& draft);    // EVERY 10000 RECORDS, RATE
void read_bad_characters(Tokens& tokens, Draft& draft);  // SUBSTITUTE ? NOWARNING
void read_source_charset(Tokens& tokens, Draft& draft);  // OVERRIDE ISO-8859-1
void read_begin(Tokens& tokens, Draft& draft);
void read_end(Tokens& tokens, Draft& draft);
void set_variable(Draft& draft, const std::string& name, const std::string& value, const Location& place);

std::string read_error_code(Tokens& tokens);
// TRANSABORT MAXRETRIES 3 DELAYSECS 1
ErrorRule read_error_response(Tokens& tokens, std::string error);
// In place of any rule for the same error.
void add_error_rule(std::vector<ErrorRule>& rules, ErrorRule rule, const Location& place);

// ON UPDATE, RAISEERROR 20001, amount > 0. Stops at a closing bracket.
Filter read_filter(Tokens& tokens);

}  // namespace trailkeep::params
