#include <algorithm>

#include "expression_syntax.h"
#include "size_limits.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"

namespace trailkeep::params {
namespace {

class ExpressionParser {
 public:
  explicit ExpressionParser(Tokens& tokens) : tokens_(tokens) {}

  struct Tree {
    Expr expr;
    int height = 1;

    void add(Tree argument) {
      height = std::max(height, argument.height + 1);
      if (height > kMaxExpressionHeight) {
        refuse(expr.location, "this expression has more than {} operators in a row", kMaxExpressionHeight);
      }
      expr.arguments.push_back(std::move(argument.expr));
    }
  };

  // An expression whose operators bind at least as tightly as `loosest`.
  Tree read(Binding loosest) {
    if (++nesting_ > kMaxExpressionNesting) {
      refuse(tokens_.place(), "this expression nests more than {} deep", kMaxExpressionNesting);
    }
    Tree left = operand();
    bool compared = false;
    for (auto next = next_operator(); next.known && next.known->meaning >= loosest; next = next_operator()) {
      Tree operation = node(Expr::Kind::Operator, std::string(next.known->word));
      if (std::exchange(compared, next.known->meaning == Binding::Comparison) && compared) {
        refuse(tokens_.place(), "two comparisons in a row need AND, OR or brackets");
      }
      for (size_t i = 0; i < next.tokens; ++i) tokens_.take();
      operation.add(std::move(left));
      operation.add(read(tighter(next.known->meaning)));
      left = std::move(operation);
    }
    --nesting_;
    return left;
  }

 private:
  struct Operator {
    const Keyword<Binding>* known = nullptr;
    size_t tokens = 1;
  };

  Tree node(Expr::Kind kind, std::string text = {}) const {
    return {{kind, std::move(text), {}, tokens_.place()}};
  }

  Operator next_operator() const {
    Token spelled{tokens_.peek().kind, tokens_.peek().text};
    Operator found;
    if (spelled.kind == Token::Kind::Symbol && tokens_.peek(1).kind == Token::Kind::Symbol) {
      const std::string pair = spelled.text + tokens_.peek(1).text;
      if (pair == "<>" || pair == "<=" || pair == ">=" || pair == "!=" || pair == "==") {
        spelled.text = pair == "!=" ? "<>" : pair == "==" ? "=" : pair;
        found.tokens = 2;
      }
    }
    for (const auto& known : kBinaryOperators) {
      if (spelled.is(known.word)) found.known = &known;
    }
    return found;
  }

  Tree operand() {
    const Token& token = tokens_.peek();
    if (token.is("NOT")) return prefixed("NOT", Binding::Not);
    if (token.is("-") || token.is("+")) return prefixed(token.text, Binding::Sign);
    if (token.is("@")) return call();
    if (token.is(".") || (token.is_word() && is_digits(token.text.substr(0, 1)))) return number();
    if (tokens_.accept("(")) {
      Tree inner = read(Binding::Or);
      tokens_.expect(")");
      return inner;
    }
    if (token.kind == Token::Kind::SingleQuoted) {
      Tree literal = node(Expr::Kind::Text, unescape(token.text, token.location));
      tokens_.take();
      return literal;
    }
    if (token.kind == Token::Kind::DoubleQuoted || token.is_word()) return name();
    tokens_.expected("a column, a number, 'text' or a @function");
  }

  Tree prefixed(const std::string& spelling, Binding binding) {
    Tree operation = node(Expr::Kind::Operator, spelling);
    tokens_.take();
    operation.add(read(binding));
    return operation;
  }

  Tree number() {
    Tree number = node(Expr::Kind::Number);
    std::string& text = number.expr.text;
    const auto continues = [&](const Token& next) {
      const bool exponent = text.ends_with('e') || text.ends_with('E');
      return next.glued && (next.is_word() || next.is(".") || (exponent && (next.is("-") || next.is("+"))));
    };
    do {
      text += tokens_.take().text;
    } while (continues(tokens_.peek()));
    if (!parse_number(text, arena_)) {
      refuse(number.expr.location,
             "this is not a number; a name that begins with a digit needs double quotes");
    }
    return number;
  }

  Tree name() {
    Tree name = node(tokens_.peek().is_word() ? Expr::Kind::Name : Expr::Kind::QuotedName);
    const Token& first = tokens_.take();
    name.expr.text = first.text;
    if ((first.is("BEFORE") || first.is("AFTER")) && tokens_.accept(".")) {
      Tree column = node(tokens_.peek().is_word() ? Expr::Kind::Name : Expr::Kind::QuotedName);
      column.expr.text = tokens_.name("a column");
      Tree image{{Expr::Kind::Call, to_upper(first.text), {}, first.location}};
      image.add(std::move(column));
      return image;
    }
    while (tokens_.peek().glued && tokens_.accept(".")) {
      name.expr.kind = Expr::Kind::Name;
      name.expr.text += "." + tokens_.name("a column");
    }
    if (name.expr.kind == Expr::Kind::Name && (name.expr.text + ".").find("..") != std::string::npos) {
      refuse(name.expr.location, "a part of this name is empty");
    }
    return name;
  }

  Tree call() {
    Tree call = node(Expr::Kind::Call);
    tokens_.take();
    if (!tokens_.peek().is_word()) tokens_.expected("a function's name");
    call.expr.text = to_upper(tokens_.take().text);
    if (!tokens_.accept("(")) return call;
    while (!tokens_.accept(")")) {
      call.add(read(Binding::Or));
      if (!tokens_.accept(",") && !tokens_.peek().is(")")) tokens_.expected(", or )");
    }
    return call;
  }

  Tokens& tokens_;
  Arena arena_;
  int nesting_ = 0;
};

}  // namespace

Expr read_expression(Tokens& tokens) { return ExpressionParser(tokens).read(Binding::Or).expr; }

Expr parse_expression(std::string_view text, const Location& start) {
  Tokens tokens = Tokens::of_phrase(text, start);
  Expr expr = read_expression(tokens);
  if (!tokens.at_end()) tokens.expected("an operator or the expression's end; text goes in single quotes");
  return expr;
}

}  // namespace trailkeep::params
