#include "protocol.h"

#include <zlib.h>
#include <zstd.h>

#include <array>
#include <boost/endian/buffers.hpp>

namespace trailkeep::pump {
namespace {

constexpr uint8_t kProtocolVersion = 1;
constexpr size_t kLeastWorthCompressing = 256;

struct Envelope {
  uint8_t version = kProtocolVersion;
  Message::Kind kind{};
  boost::endian::big_uint32_buf_t seqno;
  boost::endian::big_uint64_buf_t offset;
  boost::endian::big_uint32_buf_t payload_bytes;
  boost::endian::big_uint32_buf_t sent_bytes;  // fewer if the payload is compressed
};
static_assert(sizeof(Envelope) == 22);

// Empty if it would not be shorter. zlib's quickest level takes four times as long, and would set the pump's
// rate.
std::string compressed(const std::string& bytes) {
  constexpr int kLevel = 1;
  std::string packed(bytes.size() - 1, '\0');
  const size_t length = ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), kLevel);
  packed.resize(ZSTD_isError(length) != 0 ? 0 : length);
  return packed;
}

}  // namespace

void send_message(Link& link, const Message& message, bool compress) {
  const std::string packed =
      compress && message.payload.size() >= kLeastWorthCompressing ? compressed(message.payload) : "";
  const std::string& body = packed.empty() ? message.payload : packed;
  Envelope envelope{.kind = message.kind};
  envelope.seqno = message.seqno;
  envelope.offset = message.offset;
  envelope.payload_bytes = static_cast<uint32_t>(message.payload.size());
  envelope.sent_bytes = static_cast<uint32_t>(body.size());
  link.write(std::string(reinterpret_cast<const char*>(&envelope), sizeof envelope) + body);
}

Message receive_message(Link& link) {
  Envelope envelope{};
  link.read({reinterpret_cast<char*>(&envelope), sizeof envelope});
  if (envelope.version != kProtocolVersion)
    fail(errors::kPeerProtocol, "the peer does not speak version {} of trailkeep's protocol",
         kProtocolVersion);
  const size_t payload_bytes = envelope.payload_bytes.value();
  if (payload_bytes > kMostPayloadBytes || envelope.sent_bytes.value() > payload_bytes)
    fail(errors::kPeerProtocol, "a message is larger than the limit of {} bytes", kMostPayloadBytes);
  std::string body(envelope.sent_bytes.value(), '\0');
  if (!body.empty()) link.read(body);
  if (body.size() < payload_bytes) {
    std::string whole(payload_bytes, '\0');
    if (ZSTD_decompress(whole.data(), whole.size(), body.data(), body.size()) != whole.size())
      fail(errors::kPeerProtocol, "a message does not expand to its stated size");
    body = std::move(whole);
  }
  return {envelope.kind, envelope.seqno.value(), envelope.offset.value(), std::move(body)};
}

std::string fingerprint_of(const trail::RawFile& file, uint64_t size) {
  constexpr uint64_t kTailBytes = 65536;
  const uint64_t from = std::max<uint64_t>(size - std::min(size, kTailBytes), file.header.bytes.size());
  const std::string tail = file.read(from, size - std::min(size, from));
  return fmt::format("{} {} {:08x}", file.header.identity, tail.size(),
                     crc32_z(0, reinterpret_cast<const Bytef*>(tail.data()), tail.size()));
}

}  // namespace trailkeep::pump
