#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trailkeep/base/files.h"

namespace trailkeep::trail {

// The content of a gzip file. Damage, and content past the limit, throw Error(Data).
class GzipFile : public ReadableFile {
 public:
  // Twice the largest file that GoldenGate writes.
  static constexpr uint64_t kMaxContentBytes = uint64_t{4} << 30;

  GzipFile(std::unique_ptr<ReadableFile> compressed, std::string path);
  ~GzipFile() override;

  size_t read_at(uint64_t offset, std::span<char> into) override;
  // Inflates all that is new, and so checks it against gzip's checksum: call it before trusting a read.
  uint64_t size() override;
  // Also false if it was rewritten in place.
  bool still_at_path() override;
  // Whether the last size() met the end of the compressed stream.
  bool finished() const;

 private:
  class Inflater;
  std::string checked_tail() const;

  std::unique_ptr<ReadableFile> compressed_;
  std::string path_;
  std::unique_ptr<Inflater> checker_;
  std::unique_ptr<Inflater> reader_;
  // Copies of the checker at rising offsets, from which a read can start.
  std::vector<std::unique_ptr<Inflater>> waypoints_;
  uint64_t waypoint_spacing_bytes_ = uint64_t{1} << 20;
  std::string tail_;
};

}  // namespace trailkeep::trail
