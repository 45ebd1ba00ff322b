#include <algorithm>

#include "delivery.h"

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

// A pump of a later release learns from the refusal which version is spoken here.
Message receive_hello(Link& link) {
  try {
    return receive_message(link);
  } catch (const Error& error) {
    if (!error.is_temporary()) send_message(link, refusal_for(error));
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
    Delivery delivery(worker.disk(), spec);
    for (Message message{Message::Kind::Hello};; message = receive_message(link)) {
      const std::optional<Message> answer = work_on(delivery, message);
      if (delivery.failure()) note_problem(delivery.failure()->what());
      if (!answer) continue;
      send_message(link, *answer);
      if (delivery.failure()) throw Error(*delivery.failure());
      if (message.kind == Message::Kind::Sync) note_problem("");
      worker.update([&](trail::WorkerControl::Facts& facts) {
        facts.activity = fmt::format("{} is at file {}, RBA {}", spec.trail, answer->seqno, answer->offset);
      });
    }
  }

  std::optional<Message> work_on(Delivery& delivery, const Message& message) {
    ++work_edges_;
    const std::unique_ptr<Receiver, void (*)(Receiver*)> ends(this,
                                                              [](Receiver* self) { ++self->work_edges_; });
    return delivery.answer(message);
  }

  void note_problem(std::string problem) {
    const std::lock_guard lock(mutex_);
    problem_ = std::move(problem);
  }

  Turnstile turnstile_;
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
    if (hello.kind != Message::Kind::Hello || found == inboxes.end() || !link.peer_is(found->client)) {
      const Error error(errors::kTls, "no trail of that name is taken from that certificate");
      send_message(link, refusal_for(error));
      throw Error(error);
    }
    receivers[static_cast<size_t>(found - inboxes.begin())].serve(link, *found, worker);
  };
  serve_pumps(group, worker, serve, [&] { report_on(receivers, worker); });
}

}  // namespace trailkeep::pump
