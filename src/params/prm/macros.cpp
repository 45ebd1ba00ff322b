#include "prm/statements.h"
#include "size_limits.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

// Braces make one argument of a list.
void remove_braces(std::vector<Token>& argument) {
  if (argument.size() < 2 || !argument.front().is("{") || !argument.back().is("}")) return;
  argument.pop_back();
  argument.erase(argument.begin());
}

}  // namespace

bool Statements::at_macro_name() { return peek().is(macro_mark_) && peek(1).is_word() && peek(1).glued; }

std::string Statements::take_macro_name() {
  skip_line_ends();
  if (!at_macro_name()) refuse(peek().location, "expected a name that begins with {}", macro_mark_);
  take();
  return to_lower(take().text);
}

void Statements::set_macro_mark() {
  const Token mark = take();
  if (mark.kind != Token::Kind::Symbol ||
      std::string_view("(),;.=*@").find(mark.text) != std::string_view::npos) {
    refuse(mark.location, "expected a character that means nothing else, such as $");
  }
  macro_mark_ = mark.text;
}

void Statements::define_macro(const Location& place) {
  const auto accept = [this](std::string_view spelling) {
    skip_line_ends();
    const bool found = peek().is(spelling);
    if (found) take();
    return found;
  };
  const std::string name = take_macro_name();
  Macro macro;
  if (accept("PARAMS")) {
    if (!accept("(")) refuse(peek().location, "expected (");
    while (!accept(")")) {
      if (accept(",")) continue;
      const size_t position = macro.parameters.size();
      if (!macro.parameters.emplace(take_macro_name(), position).second) {
        refuse(place, "this macro has two parameters of one name");
      }
    }
  }
  if (!accept("BEGIN")) refuse(peek().location, "expected BEGIN");
  skip_line_ends();
  while (!peek().is("END") || !peek(peek(1).kind == Token::Kind::LineEnd ? 2 : 1).is(";")) {
    if (peek().kind == Token::Kind::End || (peek().is("MACRO") && peek(1).is(macro_mark_))) {
      refuse(place, "this macro does not end with END;");
    }
    if (++macro_words_ > kMaxHeldWords)
      refuse(place, "the macros have more than {} words in all", kMaxHeldWords);
    macro.body.push_back(take());
  }
  accept("END");
  accept(";");
  while (!macro.body.empty() && macro.body.back().kind == Token::Kind::LineEnd) macro.body.pop_back();
  macros_[name] = std::move(macro);
}

Statements::Arguments Statements::take_arguments(const Token& name) {
  Arguments arguments(1);
  take();
  size_t count = 0;
  for (int open = 0; open > 0 || !peek().is(")");) {
    Token token = take();
    if (token.kind == Token::Kind::End || ++count > kMaxStatementTokens) {
      refuse(name.location, "this macro's arguments have no closing bracket");
    }
    if (token.is("(") || token.is("{")) ++open;
    if (token.is(")") || token.is("}")) --open;
    if (token.is(",") && open == 0) {
      arguments.emplace_back();
    } else if (token.kind != Token::Kind::LineEnd) {
      arguments.back().push_back(std::move(token));
    }
  }
  take();
  if (count == 0) arguments.clear();
  for (auto& argument : arguments) remove_braces(argument);
  return arguments;
}

void Statements::insert_body(const Macro& macro, const Arguments& arguments, const Token& mark) {
  std::vector<Token> expansion;
  auto& ahead = open_.back().ahead;
  const auto& body = macro.body;
  for (size_t i = 0; i < body.size(); ++i) {
    if (ahead.size() + expansion.size() > kMaxHeldWords)
      refuse(mark.location, "this macro expands to more than {} words at once", kMaxHeldWords);
    const bool named = body[i].is(macro_mark_) && i + 1 < body.size() && body[i + 1].glued;
    const auto parameter = named ? macro.parameters.find(to_lower(body[i + 1].text)) : macro.parameters.end();
    if (parameter == macro.parameters.end()) {
      spend(expansion.emplace_back(body[i]));
      expansion.back().macro_depth = static_cast<uint8_t>(mark.macro_depth + 1);
      continue;
    }
    const std::vector<Token>& argument = arguments[parameter->second];
    for (const Token& token : argument) {
      spend(expansion.emplace_back(token));
      if (&token == argument.data()) expansion.back().glued = body[i].glued;
      expansion.back().secret |= body[i].secret;
    }
    spend(body[++i]);
  }
  if (!expansion.empty()) expansion.front().glued = mark.glued;
  ahead.insert(ahead.begin(), std::make_move_iterator(expansion.begin()),
               std::make_move_iterator(expansion.end()));
}

bool Statements::expand_macro() {
  if (!peek().is(macro_mark_)) return false;
  const auto found = at_macro_name() ? macros_.find(to_lower(peek(1).text)) : macros_.end();
  if (found == macros_.end()) {
    if ((after_word_ && peek().glued) || peek().secret) return false;  // part of a name or password
    if (!at_macro_name())
      refuse(peek().location, "{} begins a macro's name; a comment begins with --", macro_mark_);
    refuse(peek().location, "no macro of this name has been defined; a comment begins with --");
  }
  const Macro& macro = found->second;
  const Token mark = take();
  const Token name = take();
  if (mark.macro_depth >= kMaxMacroDepth) {
    refuse(mark.location, "macros nest more than {} deep: does {} call itself?", kMaxMacroDepth, name.text);
  }
  const bool has_arguments = peek().is("(") && (!macro.parameters.empty() || peek(1).is(")"));
  const Arguments arguments = has_arguments ? take_arguments(name) : Arguments();
  if (arguments.size() != macro.parameters.size()) {
    refuse(mark.location, "the macro {} takes {} arguments, not {}", name.text, macro.parameters.size(),
           arguments.size());
  }
  insert_body(macro, arguments, mark);
  return true;
}

}  // namespace trailkeep::params
