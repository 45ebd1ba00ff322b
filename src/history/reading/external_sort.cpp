#include "external_sort.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "packing.h"
#include "trailkeep/base/error.h"
#include "trailkeep/target/scratch_tree.h"

namespace trailkeep::history {
namespace {

using Note = ExternalSort::Note;
using target::fail_on_temporary_file;

// A merge holds a block of each run, so these bound its memory as they bound the sort's.
constexpr size_t kBytesPerRun = size_t{16} << 20;
constexpr size_t kBytesPerBlock = size_t{32} << 10;
constexpr size_t kMostRuns = 512;

struct NoteHeader {
  uint32_t key_size;
  uint32_t row_size : 30;
  uint32_t action : 2;
};

void append_note(std::string& out, const Note& note) {
  append_plain(out, NoteHeader{static_cast<uint32_t>(note.key.size()), static_cast<uint32_t>(note.row.size()),
                               static_cast<uint32_t>(note.action)});
  out.append(note.key).append(note.row);
}

Note note_at(std::string_view bytes) {
  const auto header = take_plain<NoteHeader>(bytes);
  return {static_cast<ExternalSort::Action>(header.action), bytes.substr(0, header.key_size),
          bytes.substr(header.key_size, header.row_size)};
}

// Reads one run of the file.
class RunReader {
 public:
  RunReader(int file, uint64_t start, uint64_t end) : file_(file), offset_(start), end_(end) {}

  bool advance() {
    if (used_ == block_.size() && offset_ == end_) return false;
    std::string_view start = have(sizeof(NoteHeader));
    const auto header = take_plain<NoteHeader>(start);
    const size_t size = sizeof header + header.key_size + header.row_size;
    note = note_at(have(size));
    used_ += size;
    return true;
  }

  Note note;

 private:
  std::string_view have(size_t size) {
    if (block_.size() - used_ < size) {
      block_.erase(0, std::exchange(used_, 0));
      const size_t kept = block_.size();
      const size_t wanted = std::min<uint64_t>(std::max(size, kBytesPerBlock) - kept, end_ - offset_);
      block_.resize(kept + wanted);
      if (pread(file_, block_.data() + kept, wanted, static_cast<off_t>(offset_)) !=
          static_cast<ssize_t>(wanted))
        fail_on_temporary_file(std::strerror(errno));
      offset_ += wanted;
    }
    return std::string_view(block_).substr(used_);
  }

  int file_;
  uint64_t offset_;
  uint64_t end_;
  std::string block_;
  size_t used_ = 0;
};

}  // namespace

// Takes notes in order of key and then of time, and passes on one for each key.
class ExternalSort::Fold {
 public:
  Fold(ExternalSort& sort, const Visitor& visit) : sort_(sort), visit_(visit) {}

  void take(const Note& note) {
    if (holds_ && note.key != key_) finish();
    if (!holds_) key_ = note.key;
    const bool follows = std::exchange(holds_, true) && note.action == Action::Amend;
    if (follows && action_ != Action::Erase) {
      row_ = sort_.amended(row_, note.row);
    } else {
      action_ = follows ? Action::Put : note.action;
      row_ = note.row;
    }
  }

  void finish() {
    if (std::exchange(holds_, false)) visit_({action_, key_, row_});
  }

 private:
  ExternalSort& sort_;
  const Visitor& visit_;
  bool holds_ = false;
  Action action_ = Action::Put;
  std::string key_;
  std::string row_;
};

bool ExternalSort::add(const Note& note) {
  std::array<uint64_t, 2> start{};
  std::memcpy(start.data(), note.key.data(), std::min(note.key.size(), sizeof start));
  places_.push_back({be64toh(start[0]), be64toh(start[1]), notes_.size()});
  append_note(notes_, note);
  if (note.key.size() + note.row.size() > kBytesPerBlock) return false;
  if (notes_.size() + places_.size() * sizeof(Place) >= kBytesPerRun) spill();
  return run_ends_.size() < kMostRuns;
}

void ExternalSort::visit(const Visitor& visit) {
  if (run_ends_.empty()) return visit_memory(visit);
  spill();
  merge_runs(visit);
}

void ExternalSort::clear() {
  notes_.clear();
  places_.clear();
  run_ends_.clear();
  file_ = Descriptor();
}

const std::string& ExternalSort::amended(std::string_view earlier, std::string_view later) {
  unpack_row(earlier, earlier_);
  unpack_row(later, later_);
  for (size_t i = 0; i < later_.size(); ++i) {
    if (later_[i].is_absent() || i == lasting_place_) later_[i] = earlier_[i];
  }
  pack_row(amended_, later_);
  return amended_;
}

void ExternalSort::visit_memory(const Visitor& visit) {
  const auto note_of = [&](const Place& place) {
    return note_at(std::string_view(notes_).substr(place.offset));
  };
  std::ranges::sort(places_, [&](const Place& a, const Place& b) {
    if (a.high != b.high || a.low != b.low) return std::pair(a.high, a.low) < std::pair(b.high, b.low);
    return std::pair(note_of(a).key, a.offset) < std::pair(note_of(b).key, b.offset);
  });
  Fold fold(*this, visit);
  for (const Place& place : places_) fold.take(note_of(place));
  fold.finish();
}

void ExternalSort::spill() {
  if (places_.empty()) return;
  if (run_ends_.empty()) {
    // Unlike /tmp, /var/tmp is not kept in memory.
    const char* folder = std::getenv("TMPDIR");
    std::string path = fmt::format("{}/trailkeep-XXXXXX", folder != nullptr ? folder : "/var/tmp");
    file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
    if (!file_ || unlink(path.c_str()) != 0) fail_on_temporary_file(std::strerror(errno));
  }
  uint64_t end = run_ends_.empty() ? 0 : run_ends_.back();
  std::string block;
  const auto write_block = [&] {
    for (std::string_view rest = block; !rest.empty();) {
      const ssize_t written = write(file_.get(), rest.data(), rest.size());
      if (written < 0) fail_on_temporary_file(std::strerror(errno));
      rest.remove_prefix(static_cast<size_t>(written));
    }
    end += block.size();
    block.clear();
  };
  visit_memory([&](const Note& note) {
    append_note(block, note);
    if (block.size() >= kBytesPerBlock) write_block();
  });
  write_block();
  run_ends_.push_back(end);
  notes_.clear();
  places_.clear();
}

void ExternalSort::merge_runs(const Visitor& visit) {
  std::vector<RunReader> runs;
  runs.reserve(run_ends_.size());
  std::vector<RunReader*> heap;
  for (size_t i = 0; i < run_ends_.size(); ++i) {
    RunReader& run = runs.emplace_back(file_.get(), i == 0 ? 0 : run_ends_[i - 1], run_ends_[i]);
    if (run.advance()) heap.push_back(&run);
  }
  const auto is_later = [](const RunReader* a, const RunReader* b) {
    return std::pair(a->note.key, a) > std::pair(b->note.key, b);
  };
  std::ranges::make_heap(heap, is_later);
  Fold fold(*this, visit);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, is_later);
    fold.take(heap.back()->note);
    if (heap.back()->advance()) {
      std::ranges::push_heap(heap, is_later);
    } else {
      heap.pop_back();
    }
  }
  fold.finish();
}

}  // namespace trailkeep::history
