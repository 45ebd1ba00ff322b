#include "expression_syntax.h"

namespace trailkeep::params {
namespace {

Binding binding_of(const Expr& expr) {
  if (expr.kind != Expr::Kind::Operator) return Binding::Operand;
  if (expr.arguments.size() == 1) return expr.text == "NOT" ? Binding::Not : Binding::Sign;
  for (const auto& known : kBinaryOperators) {
    if (known.word == expr.text) return known.meaning;
  }
  return Binding::Or;
}

// Unquoted, it would begin a number, a negation or a column of an image.
bool begins_something_else(std::string_view part, bool has_more) {
  const Token word{Token::Kind::Word, std::string(part)};
  return is_digits(part.substr(0, 1)) || word.is("NOT") ||
         (has_more && (word.is("BEFORE") || word.is("AFTER")));
}

void print_name(std::string& out, std::string_view name) {
  for (bool is_first = true;; is_first = false) {
    const std::string_view part = name.substr(0, name.find('.'));
    const bool is_plain =
        is_plain_name(part) && !(is_first && begins_something_else(part, part.size() < name.size()));
    out += is_plain ? std::string(part) : in_quotes(part, '"');
    if (part.size() == name.size()) return;
    out += '.';
    name.remove_prefix(part.size() + 1);
  }
}

void print_expr(std::string& out, const Expr& expr, Binding loosest);

void print_operator(std::string& out, const Expr& expr, Binding binding) {
  if (expr.arguments.size() == 1) {
    out += expr.text;
    if (binding == Binding::Not || binding_of(expr.arguments[0]) == Binding::Sign) out += ' ';
    print_expr(out, expr.arguments[0], binding);
    return;
  }
  print_expr(out, expr.arguments[0], binding == Binding::Comparison ? tighter(binding) : binding);
  out += " " + expr.text + " ";
  print_expr(out, expr.arguments[1], tighter(binding));
}

void print_call(std::string& out, const Expr& call) {
  out += "@" + call.text;
  if (call.arguments.empty() && (call.text == "NULL" || call.text == "PRESENT" || call.text == "ABSENT"))
    return;
  out += '(';
  for (const Expr& argument : call.arguments) {
    if (&argument != call.arguments.data()) out += ", ";
    print_expr(out, argument, Binding::Or);
  }
  out += ')';
}

void print_expr(std::string& out, const Expr& expr, Binding loosest) {
  const Binding binding = binding_of(expr);
  if (binding < loosest) out += '(';
  switch (expr.kind) {
    case Expr::Kind::Number: out += expr.text; break;
    case Expr::Kind::Text: out += to_literal(expr.text); break;
    case Expr::Kind::Name: print_name(out, expr.text); break;
    case Expr::Kind::QuotedName: out += in_quotes(expr.text, '"'); break;
    case Expr::Kind::Call: print_call(out, expr); break;
    case Expr::Kind::Operator: print_operator(out, expr, binding); break;
  }
  if (binding < loosest) out += ')';
}

}  // namespace

std::string to_string(const Expr& expr) {
  std::string out;
  print_expr(out, expr, Binding::Or);
  return out;
}

}  // namespace trailkeep::params
