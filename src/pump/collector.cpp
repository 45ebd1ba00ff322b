#include <algorithm>

#include "inbox.h"
#include "trailkeep/base/log.h"

namespace trailkeep::pump {
namespace {

// Lets one connection at a time write a trail. The newer wins, since the older may have been cut unnoticed.
class Turnstile {
 public:
  void pass(Link& link, const std::function<void()>& work) {
    {
      const std::lock_guard lock(newest_mutex_);
      if (newest_ != nullptr) newest_->abort();
      newest_ = &link;
    }
    const auto leave = [this](Link* leaving) {
      const std::lock_guard lock(newest_mutex_);
      if (newest_ == leaving) newest_ = nullptr;
    };
    const std::unique_ptr<Link, decltype(leave)> leaves(&link, leave);
    const std::lock_guard working(work_mutex_);
    work();
  }

 private:
  std::mutex newest_mutex_;
  Link* newest_ = nullptr;
  std::mutex work_mutex_;
};

void send_refusal(Link& link, const Error& error) {
  send_message(link, {Message::Kind::Refusal, 0, static_cast<uint64_t>(error.code()), error.what()});
}

// A pump of a later release learns from the refusal which version is spoken here.
Message receive_hello(Link& link) {
  try {
    return receive_message(link);
  } catch (const Error& error) {
    if (error.code() != ExitCode::Temporary) send_refusal(link, error);
    throw;
  }
}

// Tells the pump of a failure here. It hears that at its next question, so all before is read and dropped.
void refusing_on_failure(Link& link, bool is_awaited, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    log::warn("{}", error.what());
    while (!is_awaited) is_awaited = receive_message(link).kind == Message::Kind::Sync;
    send_refusal(link, error);
    throw;
  }
}

void receive_trail(Link& link, const params::FeedSpec::Inbox& spec, trail::Feed& feed) {
  const std::string& trail = spec.trail;
  std::optional<Inbox> inbox;
  Message where;
  refusing_on_failure(link, true, [&] { where = inbox.emplace(spec).sync(true); });
  log::info("receiving {}, from {} bytes into file {}", trail, where.offset, where.seqno);
  for (;;) {
    send_message(link, where);
    feed.update([&](trail::Feed::Facts& facts) {
      facts.activity = fmt::format("{} is at file {}, RBA {}", trail, where.seqno, where.offset);
    });
    for (Message message = receive_message(link); message.kind != Message::Kind::Sync;
         message = receive_message(link))
      refusing_on_failure(link, false, [&] { inbox->take(message); });
    refusing_on_failure(link, true, [&] { where = inbox->sync(false); });
  }
}

}  // namespace

void collect_trails(const params::GroupSpec& group, trail::Feed& feed) {
  const std::vector<params::FeedSpec::Inbox>& inboxes = group.feed->inboxes;
  std::vector<Turnstile> turnstiles(inboxes.size());
  serve_pumps(*group.feed, feed, [&](Link& link) {
    const Message hello = receive_hello(link);
    const auto found = std::ranges::find(inboxes, hello.payload, &params::FeedSpec::Inbox::name);
    refusing_on_failure(link, true, [&] {
      if (hello.kind != Message::Kind::Hello || found == inboxes.end() || !link.peer_is(found->client))
        fail(ExitCode::Config, "no trail of that name is taken from that certificate");
    });
    turnstiles[static_cast<size_t>(found - inboxes.begin())].pass(link,
                                                                  [&] { receive_trail(link, *found, feed); });
  });
}

}  // namespace trailkeep::pump
