#pragma once

#include "inbox.h"

namespace trailkeep::pump {

// The collector's side of one connection, once the pump may write the trail: what it does with each message,
// and what it answers. The pump listens only after a question, so a failure is kept until the next one.
class Delivery {
 public:
  Delivery(Disk& disk, const params::InboxSpec& spec) : disk_(disk), spec_(spec) {}

  // The first message is the pump's hello. After a refusal the connection must be closed.
  std::optional<Message> answer(const Message& message);
  const std::optional<Error>& failure() const { return failure_; }

 private:
  std::optional<Message> act_on(const Message& message);

  Disk& disk_;
  const params::InboxSpec& spec_;
  std::optional<Inbox> inbox_;
  std::optional<Error> failure_;
};

Message refusal_for(const Error& error);

}  // namespace trailkeep::pump
