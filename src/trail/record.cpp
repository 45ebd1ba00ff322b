#include "record.h"

#include <array>

#include "file_facts.h"

namespace trailkeep::trail {
namespace {

// Above any table name, and below every usual length with its bytes swapped.
constexpr size_t kMaxHeadBytes = 2048;
constexpr std::string_view kRowIdEnd{"\0\1", 2};
constexpr Framing kIncomplete{Framing::Kind::Incomplete};

Framing bad_framing(const char* cause) { return {Framing::Kind::Bad, cause}; }

// `bytes` begins at the H token, and `room` is what the record's length leaves for its tokens.
Framing split_head(std::string_view bytes, size_t room, Record& record) {
  if (bytes.size() <= kTokenHeadBytes) return kIncomplete;
  const size_t length = load<uint16_t>(bytes.data() + 2, record.order);
  if (bytes[0] != 'H' || bytes[kTokenHeadBytes] != 'E' || length <= head::kTable || length > kMaxHeadBytes ||
      kTokenHeadBytes + length > room) {
    return bad_framing("damaged: the record has no sound header");
  }
  if (bytes.size() < kTokenHeadBytes + length) return kIncomplete;
  record.head = {bytes.data() + kTokenHeadBytes, length};
  return {};
}

std::string_view without_row_id_end(std::string_view value) {
  return value.substr(0, value.ends_with(kRowIdEnd) ? value.size() - kRowIdEnd.size() : value.find('\0'));
}

// False if the tokens do not fill `rest` exactly.
bool tile_system_tokens(std::string_view rest, ByteOrder order, SystemTokens& found) {
  while (!rest.empty()) {
    if (rest.size() < kTokenHeadBytes) return false;
    const size_t length = load<uint16_t>(rest.data() + 2, order);
    if (length > rest.size() - kTokenHeadBytes) return false;
    const std::string_view value(rest.data() + kTokenHeadBytes, length);
    if (rest[0] == kRowIdToken && found.row_id.empty()) found.row_id = without_row_id_end(value);
    if (rest[0] == kCsnToken && found.csn.empty()) found.csn = value;
    if (rest[0] == kTransactionIdToken && found.transaction_id.empty()) found.transaction_id = value;
    if (rest[0] == kDdlToken) found.ddl = value;
    rest.remove_prefix(kTokenHeadBytes + length);
  }
  return true;
}

}  // namespace

Framing split_record(std::string_view bytes, ByteOrder order, Record& record) {
  if (bytes.empty()) return kIncomplete;
  if (bytes[0] != 'G') return bad_framing("damaged: no record starts here");
  if (bytes.size() < kTokenHeadBytes) return kIncomplete;
  const size_t total = load<uint16_t>(bytes.data() + 2, order);
  if (total < kMinRecordBytes) return bad_framing("damaged: the record's length is too small");

  record.order = order;
  const size_t trailer = total - kTokenHeadBytes;
  const Framing framing = split_head(bytes.substr(kTokenHeadBytes), trailer - kTokenHeadBytes, record);
  if (framing.kind != Framing::Kind::Whole) return framing;

  record.data = {};
  record.system_tokens = {};
  record.user_tokens = {};
  const size_t data_length = record.number<uint16_t>(head::kDataLength);
  size_t at = 2 * kTokenHeadBytes + record.head.size();
  while (at < trailer) {
    if (at + kTokenHeadBytes > bytes.size()) return kIncomplete;
    const char id = bytes[at];
    const size_t length = load<uint16_t>(bytes.data() + at + 2, order);
    at += kTokenHeadBytes + length;
    if (id == 'Z' || at > trailer || (id == 'D' && length != data_length)) {
      return bad_framing("damaged: the record's length disagrees with its parts");
    }
    if (at > bytes.size()) return kIncomplete;
    const std::string_view value(bytes.data() + at - length, length);
    if (id == 'D') record.data = value;
    if (id == 'T') record.system_tokens = value;
    if (id == 'U') record.user_tokens = value;
  }
  if (record.data.size() != data_length) return bad_framing("damaged: the record lacks its data");
  if (bytes.size() < total) return kIncomplete;
  record.bytes = {bytes.data(), total};
  if (!has_matching_trailer(record.bytes)) return bad_framing("damaged: the record's end is not in place");
  if (static_cast<uint8_t>(bytes[1]) > 1) return bad_framing("a record marked as repaired is not supported");
  return {};
}

bool has_matching_trailer(std::string_view record) {
  const char* trailer = record.data() + record.size() - kTokenHeadBytes;
  return trailer[0] == 'Z' && std::memcmp(trailer + 2, record.data() + 2, 2) == 0;
}

// It runs once for each transaction, where zlib's CRC took a seventh of all decoding time.
uint64_t hash_record(std::string_view bytes) {
  uint64_t hash = bytes.size();
  const auto mix = [&](const char* word) {
    hash = std::rotl((hash ^ load<uint64_t>(word, ByteOrder::Little)) * 0x9E3779B97F4A7C15, 29);
  };
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) mix(bytes.data());
  std::array<char, 8> rest{};
  bytes.copy(rest.data(), bytes.size());
  mix(rest.data());
  return hash == 0 ? 1 : hash;
}

// Published records show the lengths of these tokens in both orders, and not which order their file had.
SystemTokens read_system_tokens(const Record& record) {
  const ByteOrder other = record.order == ByteOrder::Big ? ByteOrder::Little : ByteOrder::Big;
  SystemTokens found;
  if (tile_system_tokens(record.system_tokens, record.order, found)) return found;
  found = {};
  if (!tile_system_tokens(record.system_tokens, other, found)) {
    record.file->fail_at(record.rba, "damaged: the record's tokens overrun their area");
  }
  return found;
}

NewRecord::NewRecord(ByteOrder byte_order, uint8_t io_type, Instant time)
    : order(byte_order), head(head::kTable + 1, '\0') {
  head[0] = 'E';
  set(head::kImage, 'A');
  set(head::kIoType, io_type);
  store<uint64_t>(head.data() + head::kTime, to_julian(time), order);
  set(head::kIndicator, transaction_indicator(true, true));
  set(head::kFormat, 'R');
  set(head::kRecordCount, 1);
}

NewRecord::NewRecord(const Record& record)
    : order(record.order), head(record.head), data(record.data), user_tokens(record.user_tokens) {}

void NewRecord::name_table(std::string_view name) {
  set(head::kFlags, static_cast<uint8_t>(head[head::kFlags] & ~head::kTableIndexFlag));
  head.resize(head::kTable);
  head.append(name).push_back('\0');
}

void NewRecord::index_table(uint16_t index) {
  set(head::kFlags, static_cast<uint8_t>(head[head::kFlags] | head::kTableIndexFlag));
  head.resize(head::kTable);
  put<uint16_t>(head, index, order);
}

void NewRecord::add_row_id(std::string_view row_id) {
  if (!row_id.empty()) put_token(system_tokens, kRowIdToken, std::string(row_id).append(kRowIdEnd), order);
}

void NewRecord::add_transaction(std::string_view csn, std::string_view id) {
  if (!csn.empty()) put_token(system_tokens, kCsnToken, csn, order);
  if (!id.empty()) put_token(system_tokens, kTransactionIdToken, id, order);
}

size_t NewRecord::size() const {
  size_t total = 2 * kTokenHeadBytes;
  for (const std::string* part : {&head, &data, &system_tokens, &user_tokens}) {
    if (!part->empty()) total += kTokenHeadBytes + part->size();
  }
  return total;
}

void NewRecord::check_size() const {
  if (size() > kMaxRecordBytes || head.size() > kMaxHeadBytes) {
    throw RowError(RowError::Cause::TooLong, fmt::format("{} bytes do not fit a trail record, which holds {}",
                                                         size(), kMaxRecordBytes));
  }
}

void NewRecord::append_to(std::string& out) const {
  check_size();
  std::string body;
  body.reserve(size());
  put_token(body, 'H', head, order);
  store<uint16_t>(body.data() + kTokenHeadBytes + head::kDataLength, data.size(), order);
  if (!data.empty()) put_token(body, 'D', data, order);
  if (!system_tokens.empty()) put_token(body, 'T', system_tokens, order);
  if (!user_tokens.empty()) put_token(body, 'U', user_tokens, order);
  append_framed(out, 'G', 1, body, order);
}

void append_framed(std::string& out, char opener, uint8_t info, std::string_view body, ByteOrder order) {
  const auto put_end = [&](char id) {
    out += id;
    out += static_cast<char>(info);
    put<uint16_t>(out, body.size() + 2 * kTokenHeadBytes, order);
  };
  put_end(opener);
  out += body;
  put_end('Z');
}

}  // namespace trailkeep::trail
