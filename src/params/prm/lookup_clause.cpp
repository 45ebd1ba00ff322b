#include "expression_syntax.h"
#include "lookups.h"
#include "phrases.h"
#include "prm/map_options.h"
#include "vocabulary.h"

namespace trailkeep::params {
namespace {

constexpr Keyword<bool> kNecessities[] = {{"REQUIRED", true}, {"OPTIONAL", false}};

struct LookupClause {
  Tokens& tokens;
  Lookup lookup;
  std::optional<NamePattern> procedure;
  Operations named = kNoOperations;
  bool all_required = false;
  std::vector<std::optional<bool>> required;  // for each parameter

  void parameters() {
    tokens.expect("(");
    while (tokens.more_in_brackets()) {
      const auto* necessity = tokens.peek(1).is("=") ? nullptr : tokens.accept_one_of(kNecessities);
      required.push_back(necessity != nullptr ? std::optional(necessity->meaning) : std::nullopt);
      std::string name = tokens.name("a parameter's name");
      tokens.expect("=");
      lookup.parameters.push_back({{std::move(name), read_expression(tokens)}});
    }
  }
};

using LookupOption = Keyword<void (*)(LookupClause&)>;

constexpr LookupOption kLookupOptions[] = {
    {"ID", [](LookupClause& in) { in.lookup.id = in.tokens.bare("a name"); }},
    {"QUERY", [](LookupClause& in) { in.lookup.query = in.tokens.quoted("a query in quotes"); }},
    {"SPNAME", [](LookupClause& in) { in.procedure = in.tokens.table(); }},
    {"PARAMS", [](LookupClause& in) { in.parameters(); }},
    {"NOPARAMS", [](LookupClause&) {}},
    {"ALLPARAMS", [](LookupClause& in) { in.all_required = in.tokens.one_of(kNecessities); }},
    {"ON", [](LookupClause& in) { in.named.*in.tokens.one_of(kOperations) = true; }},
    {"ERROR", [](LookupClause& in) { in.lookup.on_error = in.tokens.one_of(kLookupErrors); }},
    {"EXEC", [](LookupClause& in) { in.lookup.frequency = in.tokens.one_of(kLookupFrequencies); }},
    {"BEFOREFILTER", [](LookupClause& in) { in.lookup.before_filter = true; }},
    {"AFTERFILTER", [](LookupClause& in) { in.lookup.before_filter = false; }},
    {"SQLEXECONBEFOREIMAGE", [](LookupClause& in) { in.lookup.on_before_images = true; }},
    {"DBOP", [](LookupClause&) {}},  // what a call writes always commits with the rows
};

void skip_size(LookupClause& in) { in.tokens.count("a size", 0, kMaxCount); }

constexpr LookupOption kIdleLookupOptions[] = {
    {"MAXVARCHARLEN", skip_size},
    {"PARAMBUFSIZE", skip_size},
    {"TRACE",
     [](LookupClause& in) {
       // ERROR before a response is the next option.
       if (!in.tokens.accept("ALL") && !in.tokens.peek(1).is_word()) in.tokens.accept("ERROR");
     }},
};

}  // namespace

void read_lookup(Tokens& tokens, MapSpec& map, Draft& draft) {
  LookupClause clause{tokens, {.location = tokens.place()}};
  tokens.expect("(");
  while (tokens.more_in_brackets()) {
    const Location& place = tokens.place();
    const LookupOption* option = tokens.accept_one_of(kIdleLookupOptions);
    if (option != nullptr) {
      draft.note(place, fmt::format("SQLEXEC's {} has no effect", option->word));
    } else {
      option = tokens.accept_one_of(kLookupOptions);
    }
    if (option == nullptr) {
      std::vector<std::string_view> words;
      append_words(words, kLookupOptions);
      append_words(words, kIdleLookupOptions);
      tokens.unknown("SQLEXEC option", words);
    }
    option->meaning(clause);
  }
  if (has_any(clause.named)) clause.lookup.run_on = clause.named;
  for (size_t i = 0; i < clause.required.size(); ++i) {
    clause.lookup.parameters[i].required = clause.required[i].value_or(clause.all_required);
  }
  add_lookup(map, std::move(clause.lookup), clause.procedure);
}

}  // namespace trailkeep::params
