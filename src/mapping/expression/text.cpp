#include "trailkeep/base/text.h"

#include <algorithm>

#include "expression/conversions.h"
#include "expression/functions.h"
#include "expression/lengths.h"
#include "trailkeep/value/charset.h"
#include "trailkeep/value/number.h"

// The @STR functions. They count characters in text, and bytes in bytes.
namespace trailkeep::mapping::expression {
namespace {

using Values = std::span<const Value>;

bool is_bytes(const Value& value) { return value.kind() == Value::Kind::Bytes; }

// Bytes if any argument was, for they might not be UTF-8.
Value made_from(Values arguments, std::string_view result) {
  return std::any_of(arguments.begin(), arguments.end(), is_bytes) ? Value::bytes(result)
                                                                   : Value::text(result);
}

std::string_view first_characters(const Value& value, std::string_view text, int64_t count) {
  size_t end = 0;
  for (; count > 0 && end < text.size(); --count) {
    ++end;
    while (!is_bytes(value) && end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
  }
  return text.substr(0, end);
}

Value length_of(const Value& value, std::string_view text) {
  return Value::integer(static_cast<int64_t>(is_bytes(value) ? text.size() : count_characters(text)));
}

std::string_view join_pieces(std::span<const std::string_view> pieces, Arena& arena) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  char* const first = arena.allocate(size);
  char* next = first;
  for (const std::string_view piece : pieces) next = std::copy(piece.begin(), piece.end(), next);
  return {first, size};
}

Value concatenate(Values values, Arena& arena) {
  const auto pieces = arena.make_array<std::string_view>(values.size());
  for (size_t i = 0; i < values.size(); ++i) pieces[i] = bytes_of(values[i], arena);
  return made_from(values, join_pieces(pieces, arena));
}

Value concatenate_heads(Values values, Arena& arena) {
  const auto pieces = arena.make_array<std::string_view>(values.size() / 2);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const auto count = integer_of(values[2 * i + 1], arena);
    if (!count || *count < 0) return Value::invalid();
    pieces[i] = first_characters(values[2 * i], bytes_of(values[2 * i], arena), *count);
  }
  return made_from(values, join_pieces(pieces, arena));
}

Value extract(Values values, Arena& arena) {
  const auto from = integer_of(values[1], arena);
  const auto to = integer_of(values[2], arena);
  if (!from || !to || *from < 1) return Value::invalid();
  std::string_view text = first_characters(values[0], bytes_of(values[0], arena), *to);
  text.remove_prefix(first_characters(values[0], text, *from - 1).size());
  return made_from(values, text);
}

Value find_position(Values values, Arena& arena) {
  const auto from = values.size() > 2 ? integer_of(values[2], arena) : 1;
  if (!from || *from < 1) return Value::invalid();
  const std::string_view text = bytes_of(values[0], arena);
  const size_t found = text.find(bytes_of(values[1], arena), static_cast<size_t>(*from - 1));
  return length_of(values[0], found == std::string_view::npos ? "" : text.substr(0, found + 1));
}

Value substitute(Values values, Arena& arena) {
  std::string_view text = bytes_of(values[0], arena);
  const size_t longest = 8 * text.size() + kMaxPaddedLength;
  std::string latest;
  for (size_t i = 1; i < values.size(); i += 2) {
    const std::string_view old = bytes_of(values[i], arena);
    const std::string_view replacement = bytes_of(values[i + 1], arena);
    if (old.empty() || text.find(old) == std::string_view::npos) continue;
    std::string result;
    for (size_t found = text.find(old); found != std::string_view::npos; found = text.find(old)) {
      result.append(text.substr(0, found)).append(replacement);
      text.remove_prefix(found + old.size());
      if (result.size() > longest) return Value::invalid();
    }
    text = latest = std::move(result.append(text));
  }
  return made_from(values, text.data() == latest.data() ? arena.copy(text) : text);
}

Value measure(Values values, Arena& arena) { return length_of(values[0], bytes_of(values[0], arena)); }

Value upper_case(Values values, Arena& arena) {
  const std::string_view text = bytes_of(values[0], arena);
  if (!is_bytes(values[0]) && !is_ascii(text)) return Value::text(arena.copy(to_upper(text)));
  char* const upper = arena.allocate(text.size());
  std::transform(text.begin(), text.end(), upper, [](char byte) {
    return byte >= 'a' && byte <= 'z' ? static_cast<char>(byte - 'a' + 'A') : byte;
  });
  return made_from(values, {upper, text.size()});
}

template <bool kLeft, bool kRight>
Value strip(Values values, Arena& arena) {
  std::string_view text = bytes_of(values[0], arena);
  if (kLeft) text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return made_from(values, kRight ? trim_trailing_spaces(text) : text);
}

Value sign_of(std::strong_ordering order) {
  return Value::integer(std::is_lt(order) ? -1 : std::is_gt(order) ? 1 : 0);
}
Value equality_of(std::strong_ordering order) { return boolean(std::is_eq(order)); }

template <Value (*kResult)(std::strong_ordering)>
Value compare_texts(Values values, Arena& arena) {
  return kResult(compare_as_text(values[0], values[1], arena));
}

// NULL equals NULL, and comes before any text.
template <Value (*kResult)(std::strong_ordering)>
Operand compile_compare_with_nulls(const Expr& call, Compiler& compiler) {
  return [arguments = compiler.compile_all(call.arguments)](Run& run) {
    const Value a = arguments[0](run);
    const Value b = arguments[1](run);
    for (const Value& value : {a, b}) {
      if (!value.is_present() && !value.is_null()) return value;
    }
    return kResult(a.is_null() || b.is_null() ? b.is_null() <=> a.is_null()
                                              : compare_as_text(a, b, run.arena()));
  };
}

Value compare_heads(Values values, Arena& arena) {
  const auto count = integer_of(values[2], arena);
  if (!count || *count < 0) return Value::invalid();
  const auto head = [&](const Value& value) {
    return trim_trailing_spaces(bytes_of(value, arena).substr(0, static_cast<size_t>(*count)));
  };
  return sign_of(head(values[0]) <=> head(values[1]));
}

// The digits of a source column stay the source's.
Operand compile_number(const Expr& call, Compiler& compiler) {
  return [text = compiler.compile(call.arguments[0])](Run& run) {
    run.meaning = Meaning::Computed;
    const Value value = text(run);
    if (!value.is_present()) return value;
    const auto number = number_meant(value, run.meaning, run.arena());
    return number && is_finite(*number) ? *number : Value::invalid();
  };
}

enum class Padding { Left, LeftSpace, Right, RightZero };
constexpr std::string_view kPaddings[] = {"LEFT", "LEFTSPACE", "RIGHT", "RIGHTZERO"};

// A number longer than its width is not cut.
Value pad_number(std::string_view text, Padding padding, size_t width, Arena& arena) {
  const size_t fill = padding == Padding::Left ? 0 : width - std::min(width, text.size());
  const size_t before = padding == Padding::LeftSpace                            ? text.size()
                        : padding == Padding::RightZero && text.starts_with('-') ? 1
                                                                                 : 0;
  char* const first = arena.allocate(text.size() + fill);
  char* next = std::copy_n(text.begin(), before, first);
  next = std::fill_n(next, fill, padding == Padding::RightZero ? '0' : ' ');
  std::copy(text.begin() + before, text.end(), next);
  return Value::text({first, text.size() + fill});
}

Operand compile_number_text(const Expr& call, Compiler& compiler) {
  const auto padding =
      static_cast<Padding>(keyword_of(call.arguments[1], kPaddings, "LEFT, LEFTSPACE, RIGHT or RIGHTZERO"));
  const bool stated = call.arguments.size() == 3;
  std::vector<Operand> arguments = {compiler.compile(call.arguments[0])};
  arguments.push_back(
      stated ? compiler.compile(call.arguments[2])
             : constant(Value::integer(padding == Padding::Left ? 0 : target_length(call, compiler))));
  return strict(std::move(arguments), [padding, stated](Values values, Arena& arena) {
    const auto number = finite_number_of(values[0], arena);
    const auto length = integer_of(values[1], arena);
    if (!number || !length || *length < 0 || *length > kMaxPaddedLength) return Value::invalid();
    const std::string_view text = bytes_of(*number, arena);
    // A stated length leaves out the minus sign; the target's must have room for it.
    return pad_number(text, padding, static_cast<size_t>(*length) + (stated && text.starts_with('-') ? 1 : 0),
                      arena);
  });
}

// For functions whose arguments come in pairs after the first `kLeading`.
template <Value (*kBody)(Values, Arena&), size_t kLeading>
Operand on_pairs(const Expr& call, Compiler& compiler) {
  if ((call.arguments.size() - kLeading) % 2 != 0) {
    refuse(call.arguments.back().location, "this argument of @{} lacks its partner", call.text);
  }
  return on_values<kBody>(call, compiler);
}

constexpr Function kTextFunctions[] = {
    {"STRCAT", 1, kMany, on_values<concatenate>},
    {"STRNCAT", 2, kMany, on_pairs<concatenate_heads, 0>},
    {"STREXT", 3, 3, on_values<extract>},
    {"STRFIND", 2, 3, on_values<find_position>},
    {"STRSUB", 3, kMany, on_pairs<substitute, 1>},
    {"STRLEN", 1, 1, on_values<measure>},
    {"STRUP", 1, 1, on_values<upper_case>},
    {"STRTRIM", 1, 1, on_values<strip<true, true>>},
    {"STRLTRIM", 1, 1, on_values<strip<true, false>>},
    {"STRRTRIM", 1, 1, on_values<strip<false, true>>},
    {"STREQ", 2, 2, on_values<compare_texts<equality_of>>},
    {"STRCMP", 2, 2, on_values<compare_texts<sign_of>>},
    {"STREQNULL", 2, 2, compile_compare_with_nulls<equality_of>},
    {"STRCMPNULL", 2, 2, compile_compare_with_nulls<sign_of>},
    {"STRNCMP", 3, 3, on_values<compare_heads>},
    {"NUMSTR", 1, 1, compile_number},
    {"STRNUM", 2, 3, compile_number_text},
};

}  // namespace

std::span<const Function> text_functions() { return kTextFunctions; }

}  // namespace trailkeep::mapping::expression
