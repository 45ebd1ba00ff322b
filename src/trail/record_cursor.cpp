#include "record_cursor.h"

namespace trailkeep::trail {

void RecordCursor::start(std::span<const FileSpan> spans, std::optional<std::string_view> held) {
  spans_ = spans;
  held_ = held;
  if (spans.empty()) return;
  position_ = spans.front().from;
  if (file_ && file_->facts() != spans.front().file) file_.reset();
}

bool RecordCursor::next(Record& record) {
  while (!spans_.empty()) {
    if (position_ == spans_.front().to) {
      start(spans_.subspan(1), std::nullopt);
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

void RecordCursor::read_held(Record& record) {
  const FileSpan& span = spans_.front();
  split_record(held_->substr(position_ - span.from), *span.file->order, record);
  record.rba = position_;
  record.file = span.file.get();
  if (record.is_transactional()) record.table = span.file->catalog.table_of(record);
}

void RecordCursor::read_again(Record& record) {
  const FileSpan& span = spans_.front();
  if (position_ == span.from) {
    if (!file_) file_ = TrailFile::open_again(folder_, span.file);
    if (file_) file_->jump(position_);
  }
  if (!file_ || file_->next(record) != TrailFile::Next::Record || file_->position() > span.to ||
      (file_->position() == span.to && file_->last_record_hash() != span.last_record_hash)) {
    fail(errors::kTrailChanged,
         "{}, RBA {}: the file was changed or removed while a transaction was read from it", span.file->path,
         position_);
  }
}

}  // namespace trailkeep::trail
