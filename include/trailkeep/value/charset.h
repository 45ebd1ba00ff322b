#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "trailkeep/base/text.h"
#include "trailkeep/value/bad_characters.h"
#include "trailkeep/value/value.h"

namespace trailkeep {

// Converts between a source's character set and UTF-8. Every text value takes this path. Not thread-safe.
class Charset {
 public:
  // By any of ICU's names; nothing if ICU has no such character set.
  static std::optional<Charset> find(const std::string& name, BadCharacterPolicy policy = {});
  Charset(Charset&&) noexcept;
  Charset& operator=(Charset&&) noexcept;
  ~Charset();

  // Text that points into `bytes` or `arena`; or what the policy makes of a bad character, which may be NULL
  // or a RowError(BadCharacter).
  Value decode(std::string_view bytes, Arena& arena) {
    return passes_ascii_ && is_ascii(bytes) ? Value::text(bytes) : convert(bytes, arena);
  }
  // Throws a RowError(BadCharacter) for a character that this set lacks.
  std::string encode(std::string_view utf8);

  // The same for all names of one character set.
  std::string_view canonical_name() const;
  bool extends_ascii() const { return extends_ascii_; }
  // Whether decode() returns all ASCII text as it is.
  bool passes_ascii() const { return passes_ascii_; }
  // Values that the policy has changed since the last call.
  uint64_t take_replacements();

 private:
  class Converter;
  explicit Charset(std::unique_ptr<Converter> converter);
  Value convert(std::string_view bytes, Arena& arena);

  std::unique_ptr<Converter> converter_;
  bool extends_ascii_ = false;
  bool passes_ascii_ = false;
};

}  // namespace trailkeep
