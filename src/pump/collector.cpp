#include <algorithm>

#include "inbox.h"
#include "trailkeep/base/exit_code.h"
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
  send_message(
      link, {Message::Kind::Refusal, 0, static_cast<uint64_t>(exit_code_of(error.category())), error.what()});
}

// A pump of a later release learns from the refusal which version is spoken here.
Message receive_hello(Link& link) {
  try {
    return receive_message(link);
  } catch (const Error& error) {
    if (!error.is_temporary()) send_refusal(link, error);
    throw;
  }
}

enum class Pump { Sends, Listens };

// Tells the pump of a failure here. It hears that at its next question, so all before is read and dropped.
void refusing_on_failure(Link& link, Pump pump, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    log::warn("{}", error.what());
    while (pump == Pump::Sends && receive_message(link).kind != Message::Kind::Sync) {
    }
    send_refusal(link, error);
    throw;
  }
}

// One trail, from one connection to the next.
class Receiver {
 public:
  void serve(Link& link, const params::InboxSpec& spec, trail::WorkerControl& worker) {
    turnstile_.pass(link, [&] { receive(link, spec, worker); });
  }

  // For one other thread. Whether the same piece of work on the files was under way at the last call.
  bool is_held_up() {
    const uint64_t edges = work_edges_;
    return std::exchange(seen_edges_, edges) == edges && edges % 2 == 1;
  }
  // Why the trail cannot be written; empty if it can.
  std::string problem() const {
    const std::lock_guard lock(mutex_);
    return problem_;
  }

 private:
  void receive(Link& link, const params::InboxSpec& spec, trail::WorkerControl& worker) {
    std::optional<Inbox> inbox;
    Message where;
    refusing_on_failure(link, Pump::Listens,
                        [&] { on_files([&] { where = inbox.emplace(spec, synced_).sync(true); }); });
    log::info("receiving {}, from {} bytes into file {}", spec.trail, where.offset, where.seqno);
    for (;;) {
      send_message(link, where);
      worker.update([&](trail::WorkerControl::Facts& facts) {
        facts.activity = fmt::format("{} is at file {}, RBA {}", spec.trail, where.seqno, where.offset);
      });
      for (Message message = receive_message(link); message.kind != Message::Kind::Sync;
           message = receive_message(link))
        refusing_on_failure(link, Pump::Sends, [&] { on_files([&] { inbox->take(message); }); });
      refusing_on_failure(link, Pump::Listens, [&] { on_files([&] { where = inbox->sync(false); }); });
      note_problem("");
    }
  }

  void on_files(const std::function<void()>& work) {
    ++work_edges_;
    const std::unique_ptr<Receiver, void (*)(Receiver*)> ends(this,
                                                              [](Receiver* self) { ++self->work_edges_; });
    try {
      work();
    } catch (const Error& error) {
      note_problem(error.what());
      throw;
    }
  }

  void note_problem(std::string problem) {
    const std::lock_guard lock(mutex_);
    problem_ = std::move(problem);
  }

  Turnstile turnstile_;
  std::shared_ptr<Position> synced_ = std::make_shared<Position>();
  std::atomic<uint64_t> work_edges_ = 0;  // starts and ends
  uint64_t seen_edges_ = 0;
  mutable std::mutex mutex_;
  std::string problem_;
};

// The collector makes progress unless the disk holds up one of its trails.
void report_on(std::vector<Receiver>& receivers, trail::WorkerControl& worker) {
  bool is_held_up = false;
  std::vector<std::string> problems;
  for (Receiver& receiver : receivers) {
    is_held_up |= receiver.is_held_up();
    if (std::string problem = receiver.problem(); !problem.empty()) problems.push_back(std::move(problem));
  }
  if (!is_held_up) worker.beat();
  worker.update([&](trail::WorkerControl::Facts& facts) { facts.warnings = std::move(problems); });
}

}  // namespace

void collect_trails(const params::CollectorSpec& group, trail::WorkerControl& worker) {
  const std::vector<params::InboxSpec>& inboxes = group.inboxes;
  std::vector<Receiver> receivers(inboxes.size());
  const auto serve = [&](Link& link) {
    const Message hello = receive_hello(link);
    const auto found = std::ranges::find(inboxes, hello.payload, &params::InboxSpec::name);
    refusing_on_failure(link, Pump::Listens, [&] {
      if (hello.kind != Message::Kind::Hello || found == inboxes.end() || !link.peer_is(found->client))
        fail(errors::kTls, "no trail of that name is taken from that certificate");
    });
    receivers[static_cast<size_t>(found - inboxes.begin())].serve(link, *found, worker);
  };
  serve_pumps(group, worker, serve, [&] { report_on(receivers, worker); });
}

}  // namespace trailkeep::pump
