#include "trailkeep/value/charset.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>

#include <array>
#include <numeric>
#include <span>
#include <utility>

#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"

namespace trailkeep {
namespace {

// ICU's tables for Shift-JIS and IBM's PC code pages put three control characters in each other's places.
// No database does.
constexpr std::string_view kRotatedControls = "\x1A\x1C\x7F";
constexpr std::string_view kRotatedControlsInIcu = "\x1C\x7F\x1A";

void exchange_controls(std::span<char> text, std::string_view from, std::string_view to) {
  for (char& byte : text) {
    if (static_cast<uint8_t>(byte) >= ' ' && byte != '\x7F') continue;
    if (const size_t index = from.find(byte); index != from.npos) byte = to[index];
  }
}

int32_t icu_length(size_t length) {
  if (!std::in_range<int32_t>(length))
    throw RowError(RowError::Cause::TooLong, "the text is too long to convert");
  return static_cast<int32_t>(length);
}

bool continues_an_escape(std::u16string_view text) {
  const size_t digits = text.starts_with(u'x') ? 2 : text.starts_with(u'u') ? 4 : 0;
  return digits > 0 && std::min(text.find_first_not_of(u"0123456789ABCDEF", 1), text.size()) > digits;
}

}  // namespace

class Charset::Converter {
 public:
  Converter(UConverter* converter, std::string name, BadCharacterPolicy policy)
      : converter_(converter), name_(std::move(name)), policy_(std::move(policy)) {
    UErrorCode status = U_ZERO_ERROR;
    ucnv_setToUCallBack(converter, UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    ucnv_setFromUCallBack(converter, UCNV_FROM_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
    rotates_controls_ = reads_as(kRotatedControls, kRotatedControlsInIcu);
  }

  bool reads_as(std::string_view bytes, std::string_view utf8) { return !to_utf8(bytes) && text_ == utf8; }

  Value decode(std::string_view bytes, Arena& arena) {
    using Action = BadCharacterPolicy::Action;
    const bool may_look_escaped = escapes() && bytes.find('\\') != bytes.npos;
    if (ucnv_getType(converter_.getAlias()) == UCNV_UTF8 && is_valid_utf8(bytes) && !may_look_escaped)
      return Value::text(bytes);
    if (!to_utf8(bytes)) return Value::text(arena.copy(text_));
    if (policy_.action == Action::Abort || policy_.action == Action::Skip) {
      throw RowError(RowError::Cause::BadCharacter,
                     fmt::format("the value is not {} text; override the source's character set, or choose a "
                                 "policy for bad characters",
                                 name_));
    }
    ++replacements;
    return policy_.action == Action::Null ? Value::null() : Value::text(arena.copy(text_));
  }

  std::string encode(std::string_view utf8) {
    std::string source(utf8);
    if (rotates_controls_) exchange_controls(source, kRotatedControls, kRotatedControlsInIcu);
    const icu::UnicodeString text = icu::UnicodeString::fromUTF8(source);
    UConverter* converter = converter_.getAlias();
    std::string bytes(UCNV_GET_MAX_BYTES_FOR_STRING(text.length(), ucnv_getMaxCharSize(converter)), '\0');
    UErrorCode status = U_ZERO_ERROR;
    const int32_t length = text.extract(bytes.data(), static_cast<int32_t>(bytes.size()), converter, status);
    bytes.resize(U_FAILURE(status) ? 0 : static_cast<size_t>(length));
    // ICU drops some characters that it deems invisible.
    if (!reads_as(bytes, utf8)) {
      throw RowError(RowError::Cause::BadCharacter,
                     fmt::format("the text has a character that {} lacks", name_));
    }
    return bytes;
  }

  std::string_view canonical_name() const {
    UErrorCode status = U_ZERO_ERROR;
    return ucnv_getName(converter_.getAlias(), &status);
  }

  bool escapes() const { return policy_.action == BadCharacterPolicy::Action::Escape; }

  uint64_t replacements = 0;

 private:
  // Into text_, with the policy's text for each bad character. True if there was one.
  bool to_utf8(std::string_view bytes) {
    text_.clear();
    found_bad_ = false;
    units_.resize(std::max(units_.size(), 2 * bytes.size() + 2));
    ucnv_resetToUnicode(converter_.getAlias());
    for (const char* next = bytes.data(); next != bytes.data() + bytes.size();) {
      UErrorCode status = U_ZERO_ERROR;
      char16_t* end = units_.data();
      ucnv_toUnicode(converter_.getAlias(), &end, end + units_.size(), &next, bytes.data() + bytes.size(),
                     nullptr, true, &status);
      append_units({units_.data(), end});
      if (U_FAILURE(status)) append_invalid_bytes();
    }
    return found_bad_;
  }

  void append_units(std::u16string_view units) {
    if (!escapes() && append_sound(units)) return;
    size_t sound_from = 0;
    for (size_t at = 0; at < units.size();) {
      const size_t start = at;
      UChar32 character = 0;
      U16_NEXT(units.data(), at, units.size(), character);
      // CESU-8 can hold half a pair. Text that reads as an escape would become one with the bad character
      // that it spells.
      const bool is_half_pair = U_IS_SURROGATE(character);
      if (!is_half_pair && !(character == '\\' && escapes() && continues_an_escape(units.substr(at))))
        continue;
      append_sound(units.substr(sound_from, start - sound_from));
      append_bad(is_half_pair ? fmt::format("\\u{:04X}", character) : "\\x5C");
      sound_from = at;
    }
    append_sound(units.substr(sound_from));
  }

  // False, and nothing is appended, if there is half a surrogate pair.
  bool append_sound(std::u16string_view units) {
    constexpr size_t kMostBytesPerUnit = 3;
    const size_t start = text_.size();
    text_.resize(start + kMostBytesPerUnit * units.size());
    int32_t length = 0;
    UErrorCode status = U_ZERO_ERROR;
    u_strToUTF8(text_.data() + start, icu_length(text_.size() - start), &length, units.data(),
                icu_length(units.size()), &status);
    text_.resize(start + (U_FAILURE(status) ? 0 : static_cast<size_t>(length)));
    if (rotates_controls_)
      exchange_controls(std::span(text_).subspan(start), kRotatedControlsInIcu, kRotatedControls);
    return U_SUCCESS(status);
  }

  void append_invalid_bytes() {
    std::array<char, 32> bytes{};
    auto length = static_cast<int8_t>(bytes.size());
    UErrorCode status = U_ZERO_ERROR;
    ucnv_getInvalidChars(converter_.getAlias(), bytes.data(), &length, &status);
    const UConverterType type = ucnv_getType(converter_.getAlias());
    if (length == 2 && (type == UCNV_UTF16_BigEndian || type == UCNV_UTF16_LittleEndian)) {
      if (type == UCNV_UTF16_LittleEndian) std::swap(bytes[0], bytes[1]);
      append_bad("\\u" + to_hex({bytes.data(), 2}));
      return;
    }
    std::string escaped;
    for (const char& byte : std::span(bytes).first(static_cast<size_t>(length)))
      escaped += "\\x" + to_hex({&byte, 1});
    append_bad(escaped);
  }

  void append_bad(const std::string& escaped) {
    found_bad_ = true;
    text_ += escapes() ? escaped : policy_.substitute;
  }

  icu::LocalUConverterPointer converter_;
  std::string name_;
  BadCharacterPolicy policy_;
  bool rotates_controls_ = false;
  std::u16string units_;
  std::string text_;
  bool found_bad_ = false;
};

std::optional<Charset> Charset::find(const std::string& name, BadCharacterPolicy policy) {
  // With no name, ICU would take the host's character set.
  if (name.empty() || name.find_first_of(std::string_view("/\0", 2)) != name.npos) return std::nullopt;
  UErrorCode status = U_ZERO_ERROR;
  UConverter* converter = ucnv_open(name.c_str(), &status);
  if (U_FAILURE(status)) return std::nullopt;
  return Charset(std::make_unique<Converter>(converter, name, std::move(policy)));
}

Charset::Charset(std::unique_ptr<Converter> converter) : converter_(std::move(converter)) {
  std::string ascii(128, '\0');
  std::iota(ascii.begin(), ascii.end(), '\0');
  extends_ascii_ = converter_->reads_as(ascii, ascii);
  passes_ascii_ = extends_ascii_ && !converter_->escapes();
}

Charset::Charset(Charset&&) noexcept = default;
Charset& Charset::operator=(Charset&&) noexcept = default;
Charset::~Charset() = default;

Value Charset::convert(std::string_view bytes, Arena& arena) { return converter_->decode(bytes, arena); }

std::string Charset::encode(std::string_view utf8) {
  return extends_ascii_ && is_ascii(utf8) ? std::string(utf8) : converter_->encode(utf8);
}

std::string_view Charset::canonical_name() const { return converter_->canonical_name(); }

uint64_t Charset::take_replacements() { return std::exchange(converter_->replacements, 0); }

}  // namespace trailkeep
