// The pump keeps no position: the collector's files say how far it is.
#include "sender.h"

#include <set>
#include <system_error>

#include "protocol.h"
#include "trailkeep/base/exit_code.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::pump {
namespace {

using namespace std::chrono_literals;

constexpr auto kHeartbeatInterval = 5s;
constexpr std::string_view kIfBegunAnew =
    "if the trail was begun again, keep the collector's files, and send to another remote_trail";

class Sender {
 public:
  Sender(Link& link, const params::PumpSpec& group, trail::WorkerControl& worker)
      : link_(link), group_(group), worker_(worker) {}

  void run() {
    const Message where = ask({Message::Kind::Hello, 0, 0, group_.remote_trail});
    resume(where);
    note_delivered(where);
    for (;;) {
      const bool has_sent = send_some();
      worker_.beat();
      worker_.update([&](trail::WorkerControl::Facts& facts) { facts.at_end = !has_sent; });
      if (has_sent || worker_.clock().steady_now() > asked_at_ + kHeartbeatInterval)
        note_delivered(ask({Message::Kind::Sync}));
      if (!has_sent) worker_.wait_for_news(500ms);
    }
  }

 private:
  Message ask(const Message& question) {
    send_message(link_, question);
    Message answer = receive_message(link_);
    asked_at_ = worker_.clock().steady_now();
    if (answer.kind != Message::Kind::Where) {
      fail(errors::refused_by_collector(category_of_exit_code(answer.offset)), "the collector refuses: {}",
           printable(answer.payload.substr(0, 1000)));
    }
    return answer;
  }

  // Purging goes by this, so the collector's file must be known to be ours.
  void note_delivered(const Message& where) {
    worker_.update([&](trail::WorkerControl::Facts& facts) {
      facts.is_connected = true;
      if (const Position end{where.seqno, where.offset};
          end.rba > 0 && std::exchange(facts.position, end) != end)
        ++facts.deliveries;
      facts.confirmed_at = worker_.clock().now();
    });
  }

  std::optional<trail::RawFile> open(uint32_t seqno) const {
    return trail::open_raw_file(disk_, group_.trail, seqno);
  }

  void resume(const Message& where) {
    log::info("connected to {}, which has {} bytes of file {}", group_.collector.text(), where.offset,
              where.seqno);
    if (where.offset == 0) return;
    at_ = {where.seqno, where.offset};
    file_ = open(at_.seqno);
    if (!file_)
      fail(errors::kTrailMissing,
           "the collector is in file {} of {}, which is missing here; restore it\n  {}", at_.seqno,
           group_.trail, kIfBegunAnew);
    if (fingerprint_of(*file_, at_.rba) != where.payload) {
      fail(errors::kTrailNotOurs,
           "{} is not the file that the collector has, or is shorter; remove the collector's copy to have "
           "it sent again\n  {}",
           file_->path, kIfBegunAnew);
    }
    send_header();
  }

  // False if there was nothing to send.
  bool send_some() {
    if (!file_) {
      const std::vector<trail::ListedFile> files = trail::list_trail(disk_, group_.trail);
      std::optional<trail::RawFile> first = files.empty() ? std::nullopt : open(files.front().seqno);
      if (first) begin_file(files.front().seqno, std::move(*first));
      return first.has_value();
    }
    if (send_bytes()) return true;
    // A file is finished once the next has a header, but may have grown until then.
    std::optional<trail::RawFile> next = open(at_.seqno + 1);
    if (!next && !trail::list_trail(disk_, group_.trail, at_.seqno + 2).empty() && !open(at_.seqno + 1))
      fail(errors::kTrailMissing, "file {} of {} is missing or has no header, and later ones are there",
           at_.seqno + 1, group_.trail);
    if (next && send_bytes()) return true;
    const bool has_new_header = refresh_header();
    if (next) begin_file(at_.seqno + 1, std::move(*next));
    return next || has_new_header;
  }

  void begin_file(uint32_t seqno, trail::RawFile file) {
    const size_t digits = file.path.size() - file.path.find_last_of('/') -
                          (group_.trail.size() - group_.trail.find_last_of('/'));
    synced_bytes_ = 0;
    sync(folder_of(file.path));
    const std::string start = read_synced(file, 0);
    refuse_unlisted_tables(seqno);
    send_message(link_, {Message::Kind::Begin, seqno, digits, start}, group_.compress);
    at_ = {seqno, start.size()};
    file_ = std::move(file);
    log::info("sending {}", file_->path);
  }

  // The collector must not get bytes that a power cut here could still take.
  std::string read_synced(const trail::RawFile& file, uint64_t from) {
    std::string bytes = file.read(from, kMostPayloadBytes);
    if (bytes.empty() || from + bytes.size() <= synced_bytes_) return bytes;
    synced_bytes_ = file.content->size();
    sync(file.path);
    return bytes;
  }

  void sync(const std::string& path) {
    const std::error_code error = disk_.sync_for_reader(path);
    if (!error) return;
    // Another try would succeed and prove nothing. Only the file's writer can write it again.
    fail(errors::kSyncFailed,
         "cannot sync {}: {}; its end may not be on disk\n  check the disk, and restart the program that "
         "writes the trail, and then this pump",
         path, error.message());
  }

  bool send_bytes() {
    const uint64_t start = at_.rba;
    while (at_.rba - start < kBytesPerSync) {
      const Message data{Message::Kind::Data, at_.seqno, at_.rba, read_synced(*file_, at_.rba)};
      if (data.payload.empty()) break;
      // Bytes of a file that was written again must not be added to the old one's.
      if (at_.rba == start) refresh_header();
      refuse_unlisted_tables(at_.seqno);
      send_message(link_, data, group_.compress);
      at_.rba += data.payload.size();
      worker_.beat();
    }
    return at_.rba > start;
  }

  // GoldenGate fills in a header when it closes the file. Returns whether it has changed.
  bool refresh_header() {
    if (file_->content->size() < at_.rba || !file_->content->still_at_path())
      fail(errors::kTrailChanged, "{} has been cut, replaced or compressed", file_->path);
    if (file_->read(0, file_->header.bytes.size()) == file_->header.bytes) return false;
    std::optional<trail::RawFile> again = open(at_.seqno);
    if (!again || again->header.identity != file_->header.identity)
      fail(errors::kTrailChanged, "{} has been replaced", file_->path);
    file_ = std::move(again);
    send_header();
    return true;
  }

  void send_header() { send_message(link_, {Message::Kind::Header, at_.seqno, 0, file_->header.bytes}); }

  // A pump cannot leave a table out, so it must not send one that its file does not list.
  void refuse_unlisted_tables(uint32_t seqno) {
    if (group_.selected.tables.empty() && group_.selected.excluded_tables.empty()) return;
    if (!browser_)
      browser_.emplace(disk_,
                       trail::BrowseOptions{.trails = {group_.trail}, .first_seqno = seqno, .follow = true});
    while (const trail::Browser::Item* item = browser_->next()) {
      worker_.note_step();
      const trail::TableDef* table = item->change != nullptr ? item->change->table : item->table;
      if (table == nullptr || !listed_.insert(table).second ||
          group_.selected.selection_of(name_parts(*table)) != nullptr)
        continue;
      fail(errors::kParameters,
           "the trail has table {}, which no TABLE of {} takes; a pump sends all of a trail or none",
           table->name, group_.file);
    }
  }

  Link& link_;
  const params::PumpSpec& group_;
  trail::WorkerControl& worker_;
  Disk& disk_ = worker_.disk();
  SteadyTime asked_at_;
  std::optional<trail::RawFile> file_;
  Position at_;  // of what has been sent
  uint64_t synced_bytes_ = 0;
  std::optional<trail::Browser> browser_;
  std::set<const trail::TableDef*> listed_;
};

}  // namespace

void send_over(Link& link, const params::PumpSpec& group, trail::WorkerControl& worker) {
  Sender(link, group, worker).run();
}

void send_trail(const params::PumpSpec& group, trail::WorkerControl& worker) {
  if (group.trail.empty())
    fail(errors::kParameters, "{} names no trail; set `trail:` or pass --trail PREFIX", group.file);
  const auto lock = worker.disk().lock(join_path(group.state_dir, group.name + ".lock"));
  send_over(*connect_to_collector(group.collector, group.tls, worker), group, worker);
}

}  // namespace trailkeep::pump
