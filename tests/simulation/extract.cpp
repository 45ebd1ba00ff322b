#include "simulation/extract.h"

#include <fmt/core.h>

#include <algorithm>

#include "simulation/simulation.h"

namespace trailkeep::test {

Extract::Extract(Fate& fate, MemoryFiles& files, std::span<const SourceTransaction> transactions)
    : fate_(fate),
      files_(files),
      transactions_(transactions),
      options_{.trail = kSimulatedTrail,
               .order = fate.dice.one_in(2) ? trail::ByteOrder::Big : trail::ByteOrder::Little,
               .created = Instant(std::chrono::hours(490'000)),
               .extended = fate.dice.one_in(3)},
      odds_of_rollover_(fate.dice.one_of(std::array<size_t, 3>{6, 20, 200})) {
  header_bytes_ = writer_.emplace(files_, options_).position().rba;
  writer_->flush();
}

std::string Extract::last_path() const {
  return fmt::format("{}{:09}", kSimulatedTrail, writer_->position().seqno);
}

MemoryFiles::File& Extract::last_file() const { return *files_.named.at(last_path()); }

bool Extract::is_done() const {
  return next_transaction_ == transactions_.size() && last_file().shown == last_file().bytes.size();
}

void Extract::move() {
  Dice& dice = fate_.dice;
  const MemoryFiles::File& file = last_file();
  // A file with half a header can only be restored, so a crash spares that much.
  const auto spared = [&](size_t bytes) { return std::max<size_t>(bytes, header_bytes_); };
  if (fate_.strikes(Fault::WriterRestart)) return restart(file.bytes.size(), false);
  if (fate_.strikes(Fault::WriterCrash))
    return restart(dice.from(spared(file.shown), file.bytes.size()), true);
  if (file.shown > spared(file.synced) && fate_.strikes(Fault::UnsyncedTrailDropped)) {
    before_loss_[last_path()] = file.bytes.substr(0, file.shown);
    return restart(dice.from(spared(file.synced), file.shown - 1), true);
  }
  if (fate_.strikes(Fault::FileReplaced)) return rewrite_file(false);
  if (fate_.strikes(Fault::FileOverwritten)) return rewrite_file(true);

  for (size_t left = dice.from(1, 5); left > 0 && next_transaction_ < transactions_.size(); --left) {
    if (dice.one_in(odds_of_rollover_)) writer_->roll_over();
    write_change();
  }
  writer_->flush();
  if (dice.one_in(10)) writer_->sync();
  MemoryFiles::File& grown = last_file();
  grown.shown = dice.one_in(2) ? grown.bytes.size() : dice.from(grown.shown, grown.bytes.size());
}

void Extract::write_change() {
  const SourceTransaction& transaction = transactions_[next_transaction_];
  if (next_change_ == 0) begin_in(*writer_, transaction);
  add_to(*writer_, transaction, transaction.changes[next_change_]);
  last_worked_on_[writer_->position().seqno] = next_transaction_;
  if (++next_change_ < transaction.changes.size()) return;
  writer_->commit();
  next_change_ = 0;
  ends_on_disk_[writer_->position()] = ++next_transaction_;
  ends_ever_.emplace(writer_->position(), next_transaction_);
}

void Extract::restart(size_t surviving_bytes, bool has_crashed) {
  MemoryFiles::File& file = last_file();
  const Position end{writer_->position().seqno, surviving_bytes};
  writer_.reset();
  file.assign(file.bytes.substr(0, surviving_bytes));
  ends_on_disk_.erase(ends_on_disk_.upper_bound(end), ends_on_disk_.end());
  *options_.created += std::chrono::seconds(1);
  if (has_crashed) has_crashed_into_ = end.seqno + 1;
  start_writer();
}

// A file may keep its header, and with it its identity. Then it is no shorter, or it would count as
// truncated.
void Extract::rewrite_file(bool in_place) {
  const std::string path = last_path();
  const uint32_t seqno = writer_->position().seqno;
  const size_t reached = next_transaction_;
  writer_.reset();
  const size_t old_bytes = files_.named.at(path)->bytes.size();
  files_.remove(path, in_place);
  ends_on_disk_.erase(ends_on_disk_.lower_bound({seqno, 0}), ends_on_disk_.end());
  const bool keeps_identity = fate_.dice.one_in(3);
  if (!keeps_identity) *options_.created += std::chrono::seconds(1);
  start_writer();
  if (keeps_identity) {
    ++disguised_rewrites_;
    while (next_transaction_ < reached) write_change();
    while (writer_->position().rba < old_bytes) writer_->add_restart_record(trail::Restart::Clean);
    writer_->sync();
  }
}

void Extract::start_writer() {
  size_t whole = 0;
  for (const auto& [end, count] : ends_on_disk_) whole = std::max(whole, count);
  next_transaction_ = whole - fate_.dice.below(std::min<size_t>(whole, 4) + 1);
  next_change_ = 0;
  const uint32_t seqno = writer_.emplace(files_, options_).position().seqno;
  const bool after_crash = seqno == has_crashed_into_;
  if (after_crash || (seqno > 0 && !comes_again(last_worked_on_[seqno - 1])) || fate_.dice.one_in(2))
    writer_->add_restart_record(after_crash ? trail::Restart::AfterCrash : trail::Restart::Clean);
  last_worked_on_[seqno] = next_transaction_;
  writer_->sync();
  fate_.note(fmt::format("file {} begins after {} transactions", seqno, next_transaction_));
}

// Else, with no restart record, a transaction that was left open would seem to have lost its end.
bool Extract::comes_again(size_t open) const {
  return next_transaction_ == open || (next_transaction_ < open && open < transactions_.size() &&
                                       transactions_[next_transaction_].csn < transactions_[open].csn);
}

bool Extract::has_written_end(Position position, size_t count) const {
  const auto [first, last] = ends_ever_.equal_range(position);
  return std::any_of(first, last, [&](const auto& end) { return end.second <= count; });
}

bool Extract::has_begun_below(uint32_t seqno, size_t count) const {
  return std::any_of(last_worked_on_.begin(), last_worked_on_.lower_bound(seqno),
                     [&](const auto& file) { return file.second >= count; });
}

bool Extract::restore_file_named_in(std::string_view text) {
  const auto lost =
      std::ranges::find_if(before_loss_, [&](const auto& file) { return text.starts_with(file.first); });
  if (lost == before_loss_.end()) return false;
  files_.named.at(lost->first)->assign(lost->second);
  before_loss_.erase(lost);
  return true;
}

}  // namespace trailkeep::test
