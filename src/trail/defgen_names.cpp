#include "defgen_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep::trail {
namespace {

constexpr std::string_view kEscapedOpening = "U&\"";

bool is_ascii_control(char byte) { return (byte >= 0 && byte < ' ') || byte == 0x7F; }

bool needs_escapes(std::string_view name) {
  return name.starts_with(kEscapedOpening) || std::ranges::any_of(name, is_ascii_control);
}

enum class Quoting { Plain, WithEscapes };

std::string quote_name(std::string_view name, Quoting quoting) {
  const bool with_escapes = quoting == Quoting::WithEscapes;
  std::string out(with_escapes ? kEscapedOpening : "\"");
  for (const char byte : name) {
    if (with_escapes && (is_ascii_control(byte) || byte == '\\')) {
      out += fmt::format("\\{:04X}", static_cast<int>(byte));
    } else {
      out.append(byte == '"' ? 2 : 1, byte);
    }
  }
  return out + '"';
}

std::optional<std::string> take_quoted_name(std::string_view& text) {
  const bool with_escapes = text.starts_with(kEscapedOpening);
  std::string name;
  for (size_t at = text.find('"') + 1; at < text.size(); ++at) {
    if (with_escapes && text[at] == '\\') {
      const std::string code = from_hex(text.substr(at + 1, 4)).value_or("");
      if (code.size() != 2 || code[0] != 0 || static_cast<uint8_t>(code[1]) > 0x7F) return std::nullopt;
      name += code[1];
      at += 4;
    } else if (text[at] != '"' || text.substr(++at).starts_with('"')) {
      name += text[at];
    } else {
      text.remove_prefix(at);
      return name;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string spell_line_name(std::string_view name) {
  return needs_escapes(name) || trim(name) != name ? quote_name(name, Quoting::WithEscapes)
                                                   : std::string(name);
}

std::optional<std::string> read_line_name(std::string_view text) {
  if (!text.starts_with(kEscapedOpening)) return std::string(text);
  std::optional<std::string> name = take_quoted_name(text);
  return text.empty() ? name : std::nullopt;
}

std::string spell_column_name(std::string_view name) {
  if (needs_escapes(name)) return quote_name(name, Quoting::WithEscapes);
  const bool plain = !name.empty() && name.find_first_of(" \"*") == name.npos;
  return plain ? std::string(name) : quote_name(name, Quoting::Plain);
}

std::optional<std::string> take_column_name(std::string_view& line) {
  if (line.starts_with('"') || line.starts_with(kEscapedOpening)) return take_quoted_name(line);
  const std::string name(line.substr(0, line.find_first_of(" \t")));
  line.remove_prefix(name.size());
  return name;
}

}  // namespace trailkeep::trail
