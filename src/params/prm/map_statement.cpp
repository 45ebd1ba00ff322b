#include "prm/map_statement.h"

#include <set>

#include "phrases.h"
#include "prm/map_options.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

constexpr size_t kMaxMatchedNames = 1000;

void read_column_matching(Tokens& tokens, ColumnMatching& matching) {
  do {
    if (tokens.accept("RESET")) {
      matching = {};
    } else if (tokens.accept("PREFIX")) {
      matching.prefixes.push_back(tokens.bare("a prefix"));
    } else if (tokens.accept("SUFFIX")) {
      matching.suffixes.push_back(tokens.bare("a suffix"));
    } else if (tokens.accept("NAMES") || tokens.peek(1).is("=")) {
      std::string target = tokens.name("a target column");
      tokens.expect("=");
      std::erase_if(matching.names, [&](const auto& earlier) { return earlier.first == target; });
      matching.names.emplace_back(std::move(target), tokens.name("a source column"));
    } else {
      tokens.expected("NAMES, PREFIX, SUFFIX or RESET");
    }
    if (matching.names.size() > kMaxMatchedNames)
      refuse(tokens.place(), "COLMATCH has over {} names", kMaxMatchedNames);
  } while (tokens.more());
}

// A rule for one of Oracle's other errors would never apply, or would apply to another error.
void note_foreign_error_numbers(Draft& draft) {
  std::set<std::string> known = {"1", "100", "1400", "1403", "1407", "1438", "2290", "2291", "2292", "12899"};
  for (const MapSpec& map : draft.group.maps) {
    for (const Filter& filter : map.filters) {
      if (filter.raise_error) known.insert(std::to_string(*filter.raise_error));
    }
  }
  for (const MapSpec& map : draft.group.maps) {
    for (const ErrorRule& rule : map.error_rules) {
      if (!is_digits(rule.error) || !known.insert(rule.error).second) continue;
      draft.note(
          map.location,
          fmt::format("REPERROR {} is read as the target's own error code, not as Oracle's", rule.error));
    }
  }
}

}  // namespace

MapStatements::MapStatements(Draft& draft) : draft_(draft) {
  in_force_.get_truncates = false;
  in_force_.discard_undecided = true;
  in_force_.filter_each = MapSpec::FilterEach::Record;
  in_force_.computed_digits = MapSpec::ComputedDigits::Truncate;
}

bool MapStatements::read_positional(Tokens& tokens) {
  const Location& place = tokens.place();
  if (tokens.accept("SOURCECATALOG")) {
    catalog_ = read_catalog(tokens);
  } else if (tokens.peek().is("REPERROR") && tokens.peek(2).is("PROCEDURE") && tokens.accept("REPERROR")) {
    tokens.skip_brackets();
    draft_.note(place, "REPERROR PROCEDURE has no effect: procedure calls are not replicated");
    return true;
  } else if (tokens.accept("REPERROR")) {
    read_error_rule(tokens, in_force_.error_rules);
  } else if (tokens.accept("COLMATCH")) {
    read_column_matching(tokens, in_force_.matching);
  } else if (read_toggle(tokens, in_force_)) {
    while (tokens.more() && read_toggle(tokens, in_force_)) {
    }
  } else {
    return false;
  }
  if (!unused_since_) unused_since_ = place;
  return true;
}

void MapStatements::append_positional_words(std::vector<std::string_view>& words) {
  words.insert(words.end(), {"SOURCECATALOG", "REPERROR", "COLMATCH"});
  append_toggle_words(words);
}

void MapStatements::read_map(Tokens& tokens) {
  MapSpec map = in_force_;
  map.location = tokens.place();
  map.source = in_catalog(tokens.table(), catalog_);
  unused_since_.reset();
  if (read_map_options(tokens, in_force_, map, draft_) == MapRole::ExceptionsOnly) {
    add_exceptions_map(std::move(map));
  } else {
    last_map_of_source_[to_lower(map.source.text())] = draft_.group.maps.size();
    draft_.add_map(std::move(map));
  }
}

void MapStatements::add_exceptions_map(MapSpec map) {
  const auto found = last_map_of_source_.find(to_lower(map.source.text()));
  if (found == last_map_of_source_.end()) {
    refuse(map.location, "an EXCEPTIONSONLY map must follow an ordinary MAP of the same source, {}",
           map.source.text());
  }
  draft_.count_copy(copied_into(map), map.location);
  set_exception_map(draft_.group.maps[found->second], std::move(map));
}

void MapStatements::read_exclusion(Tokens& tokens, size_t parts_left_out) {
  const Location& place = tokens.place();
  NamePattern name = tokens.table();
  name.parts.insert(name.parts.end(), parts_left_out, {"*"});
  if (name.parts.size() > 3) refuse(place, "this name has too many parts");
  name = in_catalog(std::move(name), catalog_);
  draft_.count_copy(name.parts.front().text.size(), place);
  draft_.group.excluded_sources.push_back(std::move(name));
  if (tokens.more()) tokens.accept("NORENAME");
}

void MapStatements::finish() {
  note_foreign_error_numbers(draft_);
  if (unused_since_)
    draft_.note(*unused_since_, "this has no effect: it applies to later MAPs, and none follows");
}

}  // namespace trailkeep::params
