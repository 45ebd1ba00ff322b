#include "log_reader.h"

#include <array>

#include "decoder.h"
#include "trail_end.h"

namespace trailkeep::capture {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// The server keeps a query's result, some of it in temporary files.
constexpr Lsn kBytesPerQuery = Lsn{256} << 20;
// It sends nothing until it has all of it, and meanwhile the trail's readers would be idle.
constexpr Lsn kBytesAtFirst = Lsn{32} << 20;
constexpr Lsn kFarBehindBytes = Lsn{64} << 20;
constexpr auto kConfirmInterval = 1s;
constexpr auto kLookAroundInterval = 3s;
constexpr uint64_t kMessagesPerLook = 64;
constexpr auto kSlotPatience = 5s;

// A row of a binary COPY with one column, behind the COPY's header if it is the first. Empty at the end.
std::string_view only_field(std::span<char> message) {
  constexpr size_t kCopyHeaderBytes = 19;
  Wire wire({message.data(), message.size()});
  if (wire.rest().starts_with("PGCOPY")) wire.bytes(kCopyHeaderBytes);
  return wire.number<int16_t>() < 0 ? std::string_view() : wire.bytes(wire.number<uint32_t>());
}

// The same place as written, flushed and applied; no time, and no wish for a reply.
std::string status_update(Lsn lsn) {
  std::string place;
  for (int shift = 56; shift >= 0; shift -= 8) place += static_cast<char>(lsn >> shift);
  return "r" + place + place + place + std::string(9, '\0');
}

// Returns whether the server wants an answer.
bool take_streamed(std::span<char> message, Decoder& decoder, Journal& journal) {
  constexpr size_t kDataHeaderBytes = 24;
  Wire wire({message.data(), message.size()});
  if (wire.byte() == 'w') {
    wire.bytes(kDataHeaderBytes);
    decoder.take(wire.rest());
    return false;
  }
  // A keepalive tells how far the server has read, which moves the slot past the work of other tables.
  const auto read_up_to = wire.number<Lsn>();
  if (!journal.is_in_transaction()) journal.note_read_up_to(read_up_to);
  wire.time();
  return wire.byte() != 0;
}

std::vector<TableId> tables_changed_by(char kind, Wire& wire) {
  if (kind == 'I' || kind == 'U' || kind == 'D') return {wire.number<TableId>()};
  if (kind != 'T') return {};
  std::vector<TableId> tables;
  auto count = wire.number<uint32_t>();
  for (wire.byte(); count > 0; --count) tables.push_back(wire.number<TableId>());
  return tables;
}

// Whether the trail is sure to get the table's changes of this kind.
bool is_written(TableId id, char kind, const State& state, const params::FeedSpec& feed) {
  const auto name = state.tables.find(id);
  if (name == state.tables.end() || state.gaps.contains(id)) return false;
  if (kind != 'T') return true;
  const params::TableSelection* selection =
      feed.selection_of(std::array{name->second.schema, name->second.name});
  return selection != nullptr && selection->get_truncates;
}

}  // namespace

std::optional<Source::Slot> LogReader::await_free_slot() {
  for (const auto deadline = Steady::now() + kSlotPatience;; feed_.pause(20ms)) {
    const std::optional<Source::Slot> slot = source_.slot();
    if (slot)
      feed_.update([&](trail::Feed::Facts& facts) { facts.retained_wal_bytes = slot->retained_bytes; });
    if (!slot || !slot->is_active) return slot;
    if (Steady::now() > deadline)
      fail(ExitCode::Temporary, "another process is reading slot {}", source_.name);
  }
}

void LogReader::peek(Connection& reading, Lsn end, const std::function<void(std::string_view)>& take) {
  const auto protect_source = [this] { surveyor_.protect_source(); };
  reading.query(fmt::format("COPY (SELECT data FROM pg_logical_slot_peek_binary_changes('{0}', '{1}', NULL, "
                            "'proto_version', '1', "
                            "'publication_names', '{0}')) TO STDOUT (FORMAT binary)",
                            source_.name, lsn_text(end)),
                protect_source);
  uint64_t messages = 0;
  while (const auto message = reading.receive(200ms)) {
    const std::string_view change = message->empty() ? "" : only_field(*message);
    if (!change.empty()) take(change);
    if (change.empty() || ++messages % kMessagesPerLook == 0) protect_source();
  }
}

bool LogReader::agrees_with_trail(Lsn confirmed) {
  const State& state = journal_.state;
  if (confirmed >= state.lsn) return true;
  const TrailEnd end = read_trail_end(group_.trail, confirmed, feed_);
  bool has_last_commit = !end.last_commit || end.last_commit->csn <= confirmed;
  bool has_other_changes = false;
  Commit commit;
  Connection reading(group_, Connection::Kind::Plain, feed_);
  peek(reading, state.lsn, [&](std::string_view message) {
    Wire wire(message);
    const char kind = wire.byte();
    if (kind == 'B') {
      commit.csn = csn_of_commit(wire.number<Lsn>());
      commit.time = wire.time();
      commit.transaction_id = std::to_string(wire.number<uint32_t>());
      has_last_commit |= commit == end.last_commit;
    } else if (commit.csn <= state.lsn) {
      for (const TableId id : tables_changed_by(kind, wire))
        has_other_changes |= is_written(id, kind, state, *group_.feed) && end.lacks(id, commit.csn);
    }
  });
  return has_last_commit && !has_other_changes;
}

void LogReader::catch_up(Lsn lsn) {
  if (journal_.state.lsn >= lsn) return;
  Connection reading(group_, Connection::Kind::Plain, feed_);
  feed_.update([](trail::Feed::Facts& facts) { facts.at_end = false; });
  for (Lsn step = kBytesAtFirst; journal_.state.lsn < lsn; step = std::min(2 * step, kBytesPerQuery)) {
    // Each query reads an open transaction again from its start, so the steps must grow with it.
    const Lsn from = journal_.state.lsn;
    const Lsn read_again =
        from - std::min(from, await_free_slot().value_or(Source::Slot{.restart = from}).restart);
    const Lsn end = std::min(lsn, from + std::max(step, read_again));
    Decoder decoder(group_, source_.sql, journal_, surveyor_, end);
    peek(reading, end, [&](std::string_view message) { decoder.take(message); });
    journal_.note_read_up_to(end);
    journal_.make_durable();
    reading.query(fmt::format("SELECT pg_replication_slot_advance('{}', '{}')", source_.name, lsn_text(end)),
                  [this] { surveyor_.protect_source(); });
  }
}

bool LogReader::has_fallen_behind() {
  const std::optional<Source::Slot> slot = source_.slot();
  if (slot) feed_.update([&](trail::Feed::Facts& facts) { facts.retained_wal_bytes = slot->retained_bytes; });
  return source_.flushed() > journal_.state.lsn + kFarBehindBytes;
}

void LogReader::follow() {
  if (has_fallen_behind()) return catch_up(source_.flushed());
  await_free_slot();
  Connection stream(group_, Connection::Kind::Replication, feed_);
  stream.query(
      fmt::format("START_REPLICATION SLOT {0} LOGICAL {1} (proto_version '1', publication_names '{0}')",
                  source_.name, lsn_text(journal_.state.lsn)));
  Decoder decoder(group_, source_.sql, journal_, surveyor_);
  auto sync_at = Steady::now();
  auto answer_at = sync_at;
  auto look_around_at = Steady::now() + kLookAroundInterval;
  for (bool is_dry = false;;) {
    const auto message = stream.receive(is_dry ? 500ms : 0ms);
    if (!message) fail(ExitCode::Temporary, "the source ended the stream of changes");
    const bool ran_dry = message->empty() && !is_dry;
    is_dry = message->empty();
    if (ran_dry) journal_.flush();
    const bool wants_answer = !is_dry && take_streamed(*message, decoder, journal_);

    const auto now = Steady::now();
    const bool is_between = !journal_.is_in_transaction();
    const bool syncs = is_between && (wants_answer || now >= sync_at);
    if (syncs) {
      journal_.make_durable();
      sync_at = now + kConfirmInterval;
    }
    // Inside a long transaction an answer only keeps the connection.
    if (syncs || wants_answer || now >= answer_at) {
      stream.send(status_update(journal_.durable_lsn()));
      feed_.update([&](trail::Feed::Facts& facts) { facts.at_end = is_dry; });
      answer_at = now + 2 * kConfirmInterval;
    }
    if (now < look_around_at) continue;
    if (!is_between) {
      surveyor_.protect_source();
      continue;
    }
    if (!surveyor_.survey().is_empty() || has_fallen_behind()) return journal_.make_durable();
    look_around_at = Steady::now() + kLookAroundInterval;
  }
}

}  // namespace trailkeep::capture
