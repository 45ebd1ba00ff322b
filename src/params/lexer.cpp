#include "lexer.h"

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

// Beside the plain characters stands what web pages and word processors turn them into.
constexpr std::string_view kBlanks[] = {" ",      "\t",     "\f",     kNoBreakSpace,
                                        "\u200B", "\u202F", "\u3000", "\uFEFF"};
constexpr std::string_view kSingleQuotes[] = {"'", "‘", "’", "′"};
constexpr std::string_view kDoubleQuotes[] = {"\"", "“", "”", "″"};
constexpr std::string_view kCommentMarks[] = {"--", "—"};
constexpr std::string_view kDashes[] = {"–", "—"};

constexpr std::string_view kLoginWords[] = {"USERID", "PASSWORD", "TARGETDB", "SOURCEDB", "DECRYPTPASSWORD"};

}  // namespace

bool Lexer::has_typographic_mark(std::string_view word) {
  const auto has_any = [&](std::span<const std::string_view> marks) {
    return std::ranges::any_of(marks, [&](std::string_view mark) { return contains(word, mark); });
  };
  return has_any(kBlanks) || has_any(kSingleQuotes) || has_any(kDoubleQuotes) || has_any(kDashes);
}

size_t Lexer::match(std::span<const std::string_view> spellings) const {
  for (const std::string_view spelling : spellings) {
    if (rest().starts_with(spelling)) return spelling.size();
  }
  return 0;
}

std::string Lexer::take(size_t bytes) {
  std::string taken(rest().substr(0, bytes));
  offset_ += taken.size();
  for (const char byte : taken) {
    if (byte == '\n') {
      ++place_.line;
      place_.column = 1;
    } else if ((byte & 0xC0) != 0x80) {
      ++place_.column;
    }
  }
  return taken;
}

bool Lexer::at_comment() const {
  if (match(kCommentMarks) != 0) return true;
  // Elsewhere an en dash could have been a minus sign.
  if (match(kDashes) != 0) return line_start_ || after_separator_;

  constexpr std::string_view kWord = "COMMENT";
  if (!line_start_ || open_brackets_ > 0 || rest().size() < kWord.size()) return false;
  const std::string_view after = rest().substr(kWord.size());
  if (!after.empty() && after[0] != ' ' && after[0] != '\t' && after[0] != '\n') return false;
  if (!equal_ignoring_case(rest().substr(0, kWord.size()), kWord)) return false;
  const std::string_view remark = trim(after.substr(0, after.find('\n')));
  return !remark.starts_with('=') || remark.starts_with("==");  // else a macro maps a column of that name
}

// Of an & that ends its line, up to the line's end; 0 if none comes next.
size_t Lexer::continuation_length() const {
  if (input_ != Input::PrmFile || !rest().starts_with('&')) return 0;
  const size_t end = std::min(rest().find_first_not_of(" \t", 1), rest().size());
  return end == rest().size() || rest()[end] == '\n' ? end : 0;
}

void Lexer::skip_blanks() {
  bool continued = false;
  for (;;) {
    if (const size_t blank = match(kBlanks)) {
      take(blank);
    } else if (input_ == Input::PrmFile && at_comment()) {
      take(rest().find('\n'));
    } else if (input_ == Input::PrmFile && rest().starts_with('&')) {
      take(1);
      continued = true;
    } else if (rest().starts_with('\n') && (continued || input_ == Input::Phrase)) {
      take(1);
      continued = false;
    } else {
      if (continued && !rest().empty()) refuse(place_, "& continues a line, so nothing may follow it");
      return;
    }
  }
}

bool Lexer::read_quoted(Token& token) {
  const bool single = match(kSingleQuotes) != 0;
  std::span<const std::string_view> marks = single ? kSingleQuotes : kDoubleQuotes;
  const size_t opening = match(marks);
  if (opening == 0) return false;
  if (opening == 1) marks = marks.first(1);  // between straight quotes, curly ones are text
  token.kind = single ? Token::Kind::SingleQuoted : Token::Kind::DoubleQuoted;
  take(opening);
  while (!rest().empty()) {
    if (const size_t closing = match(marks)) {
      take(closing);
      if (match(marks) == 0) return true;
      take(match(marks));
      token.text += marks[0];
    } else if (const size_t continuation = continuation_length()) {
      take(continuation);
    } else {
      token.text += take(1);
    }
  }
  refuse(token.location, "this quote is never closed");
}

// A bare password may hold quotes, & and --.
bool Lexer::read_password(Token& token) {
  if (!password_next_ || rest().starts_with('#') || rest().starts_with('?')) return false;
  std::string_view password = rest().substr(0, rest().find_first_of(" \t\n,"));
  if (password.ends_with(';')) password.remove_suffix(1);
  if (password.empty()) return false;
  token.kind = Token::Kind::Word;
  token.text = take(password.size());
  return true;
}

void Lexer::read(Token& token) {
  if (rest().empty() || read_quoted(token) || read_password(token)) return;
  if (match(kDashes) != 0) refuse(place_, "this is a typographic dash: write - or --");
  if (!is_word_byte(rest()[0])) {
    token.text = take(1);
    token.kind = token.text == "\n" ? Token::Kind::LineEnd : Token::Kind::Symbol;
    return;
  }
  token.kind = Token::Kind::Word;
  while (!rest().empty() && is_word_byte(rest()[0])) {
    const bool ascii = (rest()[0] & 0x80) == 0;
    if (!ascii && match(kBlanks) + match(kSingleQuotes) + match(kDoubleQuotes) + match(kDashes) != 0) break;
    token.text += take(1);
  }
}

void Lexer::follow(const Token& token) {
  const bool login = input_ == Input::PrmFile && std::any_of(std::begin(kLoginWords), std::end(kLoginWords),
                                                             [&](auto word) { return token.is(word); });
  if (token.is("(")) ++open_brackets_;
  if (token.is(")")) open_brackets_ = std::max(0, open_brackets_ - 1);
  if (line_start_) login_line_ = login && open_brackets_ == 0;
  password_next_ = login_line_ && token.is("PASSWORD") && !password_next_;
  line_start_ = token.kind == Token::Kind::LineEnd;
  after_separator_ = token.is(",") || token.is(";");
  secret_ = !line_start_ && (secret_ || login);
}

Token Lexer::next() {
  const size_t previous_end = offset_;
  skip_blanks();
  Token token{.location = place_, .glued = offset_ == previous_end && !line_start_, .secret = secret_};
  read(token);
  follow(token);
  return token;
}

}  // namespace trailkeep::params
