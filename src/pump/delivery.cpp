#include "delivery.h"

#include "trailkeep/base/exit_code.h"
#include "trailkeep/base/log.h"

namespace trailkeep::pump {

std::optional<Message> Delivery::answer(const Message& message) {
  const bool is_question = message.kind == Message::Kind::Sync || (!inbox_ && !failure_);
  try {
    if (!failure_) return act_on(message);
  } catch (const Error& error) {
    log::warn("{}", with_code(error));
    failure_ = error;
  }
  return is_question ? std::optional(refusal_for(*failure_)) : std::nullopt;
}

std::optional<Message> Delivery::act_on(const Message& message) {
  if (!inbox_) {
    const Message where = inbox_.emplace(disk_, spec_).greet();
    log::info("receiving {}, from {} bytes into file {}", spec_.trail, where.offset, where.seqno);
    return where;
  }
  if (message.kind == Message::Kind::Sync) return inbox_->sync();
  inbox_->take(message);
  return std::nullopt;
}

Message refusal_for(const Error& error) {
  return {Message::Kind::Refusal, 0, static_cast<uint64_t>(exit_code_of(error.category())), error.what()};
}

}  // namespace trailkeep::pump
