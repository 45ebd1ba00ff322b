#include "prm/map_options.h"

#include <functional>
#include <map>
#include <unordered_set>

#include "expression_syntax.h"
#include "phrases.h"
#include "prm/housekeeping.h"
#include "trailkeep/base/text.h"
#include "vocabulary.h"

namespace trailkeep::params {
namespace {

using Toggles = std::map<std::string, std::function<void(MapSpec&)>>;

const Toggles& toggles() {
  static const Toggles all = [] {
    Toggles made;
    for (const bool on : {true, false}) {
      for (const auto& entry : kSwitches) {
        made[(on ? "" : "NO") + to_upper(entry.word)] = [=](MapSpec& map) { map.*entry.meaning = on; };
      }
      for (const auto& entry : kRecords) {
        made[(on ? "GET" : "IGNORE") + to_upper(entry.word)] = [=](MapSpec& map) {
          choose_records(map, entry.meaning, on);
        };
      }
    }
    return made;
  }();
  return all;
}

// The options of one MAP or MAPEXCEPTION.
struct OptionReader {
  Tokens& tokens;
  const MapSpec& in_force;
  MapSpec& map;
  Draft& draft;
  bool nested = false;

  MapRole role = MapRole::Ordinary;
  bool has_colmap = false;
  bool declines_inserts = false;
  bool lookups_on_before_images = false;
  std::unordered_set<std::string> mapped_columns;

  void read_all();
  void read_one();

  void target() {
    const Location& place = tokens.place();
    if (!map.target.parts.empty()) refuse(place, "a MAP has one TARGET");
    map.target = checked_target(tokens.table(), place);
  }

  void colmap() {
    if (!std::exchange(has_colmap, true)) map.use_defaults = false;
    tokens.expect("(");
    while (tokens.more_in_brackets()) {
      if (!tokens.peek(1).is("=") && tokens.accept("USEDEFAULTS")) {
        map.use_defaults = true;
        continue;
      }
      const Location& place = tokens.place();
      std::string column = tokens.name("a target column or USEDEFAULTS");
      if (!tokens.accept("=")) refuse(place, "expected USEDEFAULTS, or a target column and =");
      if (!mapped_columns.insert(column).second) refuse(place, "{} is mapped twice", column);
      map.colmap.push_back({std::move(column), read_expression(tokens)});
    }
  }

  void each_column(const std::function<void()>& read) {
    tokens.expect("(");
    do {
      read();
    } while (tokens.more_in_brackets());
  }
  void key_columns() {
    each_column([&] { map.key_columns.push_back(tokens.name("a column")); });
  }
  void excluded_columns() {
    each_column([&] { map.exclude_columns.push_back(tokens.column_pattern()); });
  }

  void filter() {
    tokens.expect("(");
    map.filters.push_back(read_filter(tokens));
    tokens.expect(")");
  }

  void where() {
    if (map.where) refuse(tokens.place(), "a MAP has one WHERE; join the conditions with AND");
    if (!tokens.peek().is("(")) tokens.expected("(");
    map.where = read_expression(tokens);
  }

  void lookup() { read_lookup(tokens, map, draft); }
  void lookup_before_images() { lookups_on_before_images = true; }
  void error_rule() { read_error_rule(tokens, map.error_rules); }

  void exceptions_only() {
    if (!nested) role = MapRole::ExceptionsOnly;
  }

  void map_exception() {
    if (nested) refuse(tokens.place(), "an exceptions map cannot have one of its own");
    MapSpec exceptions = in_force;
    exceptions.source = map.source;
    exceptions.location = tokens.place();
    tokens.expect("(");
    OptionReader{tokens, in_force, exceptions, draft, /*nested=*/true}.read_all();
    set_exception_map(map, std::move(exceptions));
  }
};

constexpr Keyword<void (OptionReader::*)()> kMapOptions[] = {
    {"TARGET", &OptionReader::target},
    {"COLMAP", &OptionReader::colmap},
    {"KEYCOLS", &OptionReader::key_columns},
    {"COLSEXCEPT", &OptionReader::excluded_columns},
    {"FILTER", &OptionReader::filter},
    {"WHERE", &OptionReader::where},
    {"SQLEXEC", &OptionReader::lookup},
    {"SQLEXECONBEFOREIMAGE", &OptionReader::lookup_before_images},
    {"REPERROR", &OptionReader::error_rule},
    {"EXCEPTIONSONLY", &OptionReader::exceptions_only},
    {"MAPEXCEPTION", &OptionReader::map_exception},
};

void OptionReader::read_one() {
  if (const auto* option = tokens.accept_one_of(kMapOptions)) return (this->*option->meaning)();
  declines_inserts |= tokens.peek().is("NOINSERTALLRECORDS");
  if (read_toggle(tokens, map) || read_map_housekeeping(tokens, draft)) return;
  if (tokens.peek().is("MAP")) refuse(map.location, "this MAP does not end with ;");
  refuse_if_unsupported(tokens);
  std::vector<std::string_view> words;
  append_words(words, kMapOptions);
  append_toggle_words(words);
  tokens.unknown("MAP option", words);
}

void OptionReader::read_all() {
  while (nested ? tokens.more_in_brackets() : tokens.more()) read_one();
  if (map.target.parts.empty()) refuse(map.location, "this map has no TARGET");
  for (Lookup& each : map.lookups) each.on_before_images |= lookups_on_before_images;

  // An exceptions table has no row for a failed update or delete to change.
  const bool says_how_to_write = map.insert_all_records || declines_inserts || map.update_inserts ||
                                 map.update_deletes || map.insert_missing_updates;
  if ((nested || role == MapRole::ExceptionsOnly) && !says_how_to_write) {
    map.insert_all_records = true;
    draft.note(map.location, "this exceptions map inserts each failed record, as under INSERTALLRECORDS");
  }
}

}  // namespace

MapRole read_map_options(Tokens& tokens, const MapSpec& in_force, MapSpec& map, Draft& draft) {
  OptionReader reader{tokens, in_force, map, draft};
  reader.read_all();
  return reader.role;
}

void set_exception_map(MapSpec& owner, MapSpec exceptions) {
  if (!exceptions.exception_map.empty()) {
    refuse(exceptions.location,
           "an EXCEPTIONSONLY map cannot have a MAPEXCEPTION, which goes in the ordinary MAP");
  }
  if (!owner.exception_map.empty()) {
    refuse(exceptions.location, "the MAP at {} already has an exceptions map", owner.location.text());
  }
  std::erase_if(exceptions.error_rules, is_exception);
  owner.exception_map.push_back(std::move(exceptions));
}

bool read_toggle(Tokens& tokens, MapSpec& map) {
  const auto found = toggles().find(to_upper(tokens.peek().text));
  if (found == toggles().end() || !tokens.peek().is_word()) return false;
  tokens.take();
  found->second(map);
  return true;
}

void append_toggle_words(std::vector<std::string_view>& words) {
  for (const auto& toggle : toggles()) words.push_back(toggle.first);
}

void read_error_rule(Tokens& tokens, std::vector<ErrorRule>& rules) {
  const Location& place = tokens.place();
  const bool brackets = tokens.accept("(");
  if (tokens.accept("RESET")) {
    rules.clear();
  } else {
    std::string error = read_error_code(tokens);
    tokens.accept(",");
    add_error_rule(rules, read_error_response(tokens, std::move(error)), place);
  }
  if (brackets && tokens.more_in_brackets()) tokens.expected(")");
}

}  // namespace trailkeep::params
