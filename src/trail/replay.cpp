#include "replay.h"

namespace trailkeep::trail {

void Replay::start(std::span<const Stretch> stretches, std::optional<std::string_view> held) {
  stretches_ = stretches;
  held_ = held;
  if (stretches.empty()) return;
  position_ = stretches.front().from;
  if (file_ && file_->facts() != stretches.front().file) file_.reset();
}

bool Replay::next(Record& record) {
  while (!stretches_.empty()) {
    if (position_ == stretches_.front().to) {
      start(stretches_.subspan(1), std::nullopt);
      continue;
    }
    if (held_) {
      read_held(record);
    } else {
      read_again(record);
    }
    position_ += record.bytes.size();
    if (record.is_transactional()) return true;
  }
  return false;
}

void Replay::read_held(Record& record) {
  const Stretch& stretch = stretches_.front();
  split_record(held_->substr(position_ - stretch.from), *stretch.file->order, record);
  record.rba = position_;
  record.file = stretch.file.get();
  if (record.is_transactional()) record.table = stretch.file->catalog.table_of(record);
}

void Replay::read_again(Record& record) {
  const Stretch& stretch = stretches_.front();
  if (position_ == stretch.from) {
    if (!file_) file_ = TrailFile::open_again(folder_, stretch.file);
    if (file_) file_->jump(position_);
  }
  if (!file_ || file_->next(record) != TrailFile::Next::Record || file_->position() > stretch.to ||
      (file_->position() == stretch.to && file_->last_record_hash() != stretch.last_record_hash)) {
    fail(ExitCode::Temporary,
         "{}, RBA {}: the file was changed or removed while a transaction was read from it",
         stretch.file->path, position_);
  }
}

}  // namespace trailkeep::trail
