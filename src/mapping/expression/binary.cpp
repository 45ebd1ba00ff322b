#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>

#include "expression/conversions.h"
#include "expression/functions.h"
#include "expression/lengths.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"

// Functions from and to bytes.
namespace trailkeep::mapping::expression {
namespace {

const unsigned char* octets(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* octets(char* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

Value keep_bytes(std::string_view bytes, Arena&) { return Value::bytes(bytes); }

Value big_endian_number(std::string_view bytes, Arena& arena) {
  if (bytes.empty() || bytes.size() > sizeof(uint64_t)) return Value::invalid();
  uint64_t number = 0;
  for (const unsigned char byte : bytes) number = number << 8 | byte;
  return parse_number(std::to_string(number), arena).value();
}

Value encode_hex(std::string_view bytes, Arena& arena) { return Value::text(arena.copy(to_hex(bytes))); }

Value decode_hex(std::string_view hex, Arena& arena) {
  const auto bytes = from_hex(trim(hex));
  return bytes ? Value::bytes(arena.copy(*bytes)) : Value::invalid();
}

Value encode_base64(std::string_view bytes, Arena& arena) {
  char* text = arena.allocate((bytes.size() + 2) / 3 * 4 + 1);
  const int size = EVP_EncodeBlock(octets(text), octets(bytes), static_cast<int>(bytes.size()));
  return Value::text({text, static_cast<size_t>(size)});
}

// EVP_DecodeBlock reads = as zero bits wherever it stands, so the padding is checked and dropped here.
Value decode_base64(std::string_view wrapped, Arena& arena) {
  std::string text(wrapped);
  std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\r' || byte == '\n'; });
  const size_t padding = text.size() - std::min(text.find('='), text.size());
  if (padding > 2 || (padding > 0 && text.back() != '=')) return Value::invalid();
  char* bytes = arena.allocate(text.size() / 4 * 3 + 3);
  const int size = EVP_DecodeBlock(octets(bytes), octets(text), static_cast<int>(text.size()));
  if (size < 0 || static_cast<size_t>(size) * 4 != text.size() * 3) return Value::invalid();
  return Value::bytes({bytes, static_cast<size_t>(size) - padding});
}

Value sha1_digest(std::string_view bytes, Arena& arena) {
  char* digest = arena.allocate(SHA_DIGEST_LENGTH);
  if (SHA1(octets(bytes), bytes.size(), octets(digest)) == nullptr) {
    fail(errors::kOpenssl, "@OGG_SHA1 needs SHA-1, which this host's OpenSSL configuration forbids");
  }
  return Value::bytes({digest, SHA_DIGEST_LENGTH});
}

// With `kRaw`, a text column is read as the source's own bytes.
template <Value (*kBody)(std::string_view, Arena&), bool kRaw = true>
Operand on_bytes(const Expr& call, Compiler& compiler) {
  return strict(
      {kRaw ? compiler.compile_raw(call.arguments[0]) : compiler.compile(call.arguments[0])},
      [](std::span<const Value> values, Arena& arena) { return kBody(bytes_of(values[0], arena), arena); });
}

template <char kByte>
Operand compile_filler(const Expr& call, Compiler& compiler) {
  Operand length = call.arguments.empty() ? constant(Value::integer(target_length(call, compiler)))
                                          : compiler.compile(call.arguments[0]);
  return strict({std::move(length)}, [](std::span<const Value> values, Arena& arena) {
    const auto count = integer_of(values[0], arena);
    if (!count || *count < 0 || *count > kMaxPaddedLength) return Value::invalid();
    const auto size = static_cast<size_t>(*count);
    char* bytes = arena.allocate(size);
    std::fill_n(bytes, size, kByte);
    return Value::bytes({bytes, size});
  });
}

constexpr Function kBinaryFunctions[] = {
    {"BINARY", 1, 1, on_bytes<keep_bytes>},         {"NUMBIN", 1, 1, on_bytes<big_endian_number>},
    {"BINTOHEX", 1, 1, on_bytes<encode_hex>},       {"HEXTOBIN", 1, 1, on_bytes<decode_hex, false>},
    {"BINTOBASE64", 1, 1, on_bytes<encode_base64>}, {"BASE64TOBIN", 1, 1, on_bytes<decode_base64, false>},
    {"OGG_SHA1", 1, 1, on_bytes<sha1_digest>},      {"HIGHVAL", 0, 1, compile_filler<'\xFF'>},
    {"LOWVAL", 0, 1, compile_filler<'\0'>},
};

}  // namespace

std::span<const Function> binary_functions() { return kBinaryFunctions; }

}  // namespace trailkeep::mapping::expression
