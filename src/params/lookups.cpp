#include "lookups.h"

#include <algorithm>
#include <utility>

#include "draft.h"
#include "size_limits.h"
#include "token.h"
#include "trailkeep/base/sql_token.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

constexpr size_t kMaxLookups = 100;
constexpr size_t kMaxPlaceholders = 1000;

size_t end_of_sql_word(std::string_view sql, size_t start) {
  while (start < sql.size() && is_word_byte(sql[start]) && !sql.substr(start).starts_with(kNoBreakSpace))
    ++start;
  return start;
}

// The length of the token or cast that `sql` begins with. A no-break space ends a word.
size_t sql_piece_length(std::string_view sql) {
  if (sql.starts_with("::") || sql.starts_with(kNoBreakSpace)) return 2;
  const size_t end = sql_token_length(sql, kAnyQuoting);
  if (!is_word_byte(sql[0]) || sql.substr(1, 1) == "'") return end;
  if (const size_t blank = sql.substr(0, end).find(kNoBreakSpace); blank != sql.npos) return blank;
  // The colon of a slice, as in a[1:n].
  return sql.substr(end, 1) == ":" && sql.substr(end_of_sql_word(sql, end + 1), 1) == "]" ? end + 1 : end;
}

// Turns each placeholder into ? and returns its name, or for a ? its number.
std::vector<std::string> rewrite_placeholders(Lookup& lookup) {
  std::vector<std::string> names;
  std::string rewritten;
  size_t unnamed = 0;
  for (std::string_view sql = lookup.query; !sql.empty();) {
    size_t length = sql[0] == ':' ? end_of_sql_word(sql, 1) : 1;
    if (sql[0] == '?' || length > 1) {
      names.push_back(sql[0] == '?' ? std::to_string(++unnamed) : std::string(sql.substr(1, length - 1)));
      rewritten += '?';
    } else if (sql.starts_with(kNoBreakSpace)) {
      length = kNoBreakSpace.size();
      rewritten += ' ';
    } else {
      length = sql_piece_length(sql);
      rewritten += sql.substr(0, length);
    }
    sql.remove_prefix(length);
  }
  if (unnamed != 0 && unnamed != names.size()) refuse(lookup.location, "the query mixes ? and :name");
  lookup.query = std::move(rewritten);
  return names;
}

// A numbered placeholder means p1, p2 and so on, or else the parameters in the order written.
size_t parameter_index(const Lookup& lookup, const std::string& name) {
  const auto& parameters = lookup.parameters;
  const bool numbered = is_digits(name) && name.size() < 5;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::string& written = parameters[i].assignment.name;
    if (equal_ignoring_case(written, name) || (numbered && equal_ignoring_case(written, "p" + name)))
      return i;
  }
  const size_t position = numbered ? std::stoul(name) : 0;
  if (position >= 1 && position <= parameters.size()) return position - 1;
  refuse(lookup.location, "the query's placeholder {} has no parameter", name);
}

void order_parameters(Lookup& lookup) {
  const std::vector<std::string> names = rewrite_placeholders(lookup);
  if (std::max(names.size(), lookup.parameters.size()) > kMaxPlaceholders) {
    refuse(lookup.location, "a query has at most {} placeholders", kMaxPlaceholders);
  }
  std::vector<Lookup::Parameter> ordered;
  std::vector<bool> used(lookup.parameters.size());
  size_t repeated_bytes = 0;
  for (const std::string& name : names) {
    const size_t index = parameter_index(lookup, name);
    if (used[index]) repeated_bytes += bytes_of(lookup.parameters[index].assignment.value);
    if (repeated_bytes > kMaxCopiedBytes / kMaxLookups)
      refuse(lookup.location, "the query repeats too long a parameter too often");
    used[index] = true;
    ordered.push_back(lookup.parameters[index]);
  }
  for (size_t i = 0; i < used.size(); ++i) {
    const Assignment& parameter = lookup.parameters[i].assignment;
    if (!used[i]) refuse(parameter.value.location, "the query has no placeholder for {}", parameter.name);
  }
  lookup.parameters = std::move(ordered);
}

// The first word, in upper case, of each statement in `sql`.
std::vector<std::string> leading_words(std::string_view sql) {
  std::vector<std::string> words;
  for (bool at_start = true; !sql.empty();) {
    const std::string_view piece = sql.substr(0, sql_piece_length(sql));
    sql.remove_prefix(piece.size());
    if (piece == ";") at_start = true;
    const bool is_word = is_word_byte(piece[0]) && piece != kNoBreakSpace;
    if (is_word && std::exchange(at_start, false)) words.push_back(to_upper(piece));
  }
  return words;
}

void refuse_statements(std::string_view sql, const Location& place,
                       std::initializer_list<std::string_view> verbs, std::string_view why) {
  for (const std::string& word : leading_words(sql)) {
    if (std::ranges::count(verbs, word) > 0) refuse(place, "SQLEXEC cannot run {} here: {}", word, why);
  }
}

}  // namespace

void check_startup_sql(std::string_view sql, const Location& place) {
  refuse_statements(sql, place, {"BEGIN", "START", "SAVEPOINT", "XA", "LOCK", "DISCARD"},
                    "trailkeep needs its connection's transactions and locks for itself");
}

void add_lookup(MapSpec& map, Lookup lookup, const std::optional<NamePattern>& procedure) {
  if (trim(lookup.query).empty() != procedure.has_value()) {
    refuse(lookup.location, "SQLEXEC needs either a QUERY or a SPNAME");
  }
  if (procedure) {
    if (procedure->has_wildcard()) refuse(lookup.location, "a procedure's name has no wildcards");
    lookup.procedure = procedure->target_for({});
    if (lookup.id.empty()) lookup.id = lookup.procedure.text();
  } else {
    if (lookup.id.empty()) refuse(lookup.location, "a SQLEXEC query needs an ID");
    refuse_statements(
        lookup.query, lookup.location,
        {"COMMIT", "END", "ROLLBACK", "ABORT", "BEGIN", "START", "SAVEPOINT", "RELEASE", "PREPARE", "XA"},
        "rows must commit together with the checkpoint; to call a procedure, use SPNAME or CALL");
    refuse_statements(lookup.query, lookup.location, {"SET", "RESET", "USE", "PRAGMA", "DISCARD"},
                      "it would change the session in the middle of a transaction; move it outside the map");
    order_parameters(lookup);
  }
  if (map.lookups.size() == kMaxLookups)
    refuse(lookup.location, "a map has at most {} SQLEXECs", kMaxLookups);
  for (const Lookup& earlier : map.lookups) {
    if (equal_ignoring_case(earlier.id, lookup.id)) {
      refuse(lookup.location, "this map already has a SQLEXEC {}; give each its own ID", lookup.id);
    }
  }
  map.lookups.push_back(std::move(lookup));
}

}  // namespace trailkeep::params
