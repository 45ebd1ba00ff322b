#pragma once

#include <map>
#include <span>

#include "model/source.h"
#include "simulation/fate.h"
#include "simulation/memory_files.h"

namespace trailkeep::test {

// Writes the source's transactions to a trail, a few bytes at a time. After a mishap it does as GoldenGate's
// Extract does: it begins a new file, at or before the first transaction that is not whole on disk.
class Extract {
 public:
  Extract(Fate& fate, MemoryFiles& files, std::span<const SourceTransaction> transactions);

  // Writes a little, or has a mishap.
  void move();
  bool is_done() const;

  // Whether a copy of one of the first `count` transactions has ever ended there.
  bool has_written_end(Position position, size_t count) const;
  // Whether a file below this one may hold the start of a transaction past the first `count`.
  bool has_begun_below(uint32_t seqno, size_t count) const;
  // How often a file has been written again under the same header.
  size_t disguised_rewrites() const { return disguised_rewrites_; }
  // If the text names a file that has lost bytes which could be read, gives them back.
  bool restore_file_named_in(std::string_view text);

 private:
  void write_change();
  void restart(size_t surviving_bytes, bool has_crashed);
  void rewrite_file(bool in_place);
  void start_writer();
  bool comes_again(size_t open) const;
  MemoryFiles::File& last_file() const;
  std::string last_path() const;

  Fate& fate_;
  MemoryFiles& files_;
  std::span<const SourceTransaction> transactions_;
  trail::WriterOptions options_;
  size_t odds_of_rollover_;
  std::optional<trail::Writer> writer_;
  uint64_t header_bytes_ = 0;
  size_t next_transaction_ = 0;
  size_t next_change_ = 0;
  std::optional<uint32_t> has_crashed_into_;  // this file follows one that may end in half a record

  // Where each copy of a transaction ends, with the count of transactions up to it.
  std::map<Position, size_t> ends_on_disk_;
  std::multimap<Position, size_t> ends_ever_;
  std::map<uint32_t, size_t> last_worked_on_;  // the transaction, by file
  std::map<std::string, std::string> before_loss_;
  size_t disguised_rewrites_ = 0;
};

}  // namespace trailkeep::test
