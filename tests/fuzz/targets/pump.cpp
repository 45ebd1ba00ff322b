// What a pump sends once it is trusted, into a collector's inbox.
#include <algorithm>

#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "pump/inbox.h"
#include "support/scratch.h"

namespace trailkeep::fuzz {
namespace {

using pump::Message;

// What is written to it can be read back.
struct Loop final : pump::Link {
  void write(std::string_view more) override { bytes += more; }
  void read(std::span<char> into) override {
    if (bytes.copy(into.data(), into.size(), taken) < into.size())
      fail(errors::kPeerUnavailable, "cut short");
    taken += into.size();
  }
  bool peer_is(const std::string& /*name*/) override { return true; }
  void abort() override {}

  std::string bytes;
  size_t taken = 0;
};

void read_frames(std::string_view input) {
  Loop link;
  link.write(input);
  const test::Scratch folder;
  const params::InboxSpec spec{.trail = folder / "rt", .quota_bytes = 4096, .keep_free_bytes = 0};
  std::optional<pump::Inbox> inbox(std::in_place, real_disk(), spec);
  inbox->greet();
  while (link.taken < link.bytes.size()) {
    const Message message = pump::receive_message(link);
    if (message.kind != Message::Kind::Sync) {
      inbox->take(message);
      continue;
    }
    const Message told = inbox->sync();
    must_accept("an inbox that a pump has filled", [&] {
      const Message found = inbox.emplace(real_disk(), spec).greet();
      require(found.seqno == told.seqno && found.offset == told.offset,
              "a new connection finds what the last was told");
    });
  }
}

std::vector<std::string> frame_seeds() {
  std::vector<std::string> seeds;
  for (const bool compress : {false, true}) {
    Loop link;
    uint32_t seqno = 0;
    for (const std::string& file : sample_trail({.self_describing = compress})) {
      const std::string header = trail::header_at_start_of(file)->bytes;
      for (const Message& message :
           {Message{Message::Kind::Begin, seqno, compress ? 9U : 6U, header},
            Message{Message::Kind::Data, seqno, header.size(), file.substr(header.size(), 300)},
            Message{Message::Kind::Header, seqno, 0, header}, Message{Message::Kind::Sync}})
        pump::send_message(link, message, compress);
      ++seqno;
    }
    seeds.push_back(link.bytes);
  }
  return seeds;
}

const bool kHasPump = add_target({"pump", frame_seeds, read_frames});

}  // namespace
}  // namespace trailkeep::fuzz
