#pragma once

#include <functional>

#include "simulation/life.h"
#include "trailkeep/base/forwarding_files.h"

namespace trailkeep::test {

// The files as one process meets them. Listing and opening are no steps of its life, since how often the
// reader does them depends on the host's speed.
class UnreliableFiles final : public ForwardingFiles {
 public:
  // `meanwhile` is called before each read, for what others do to the files.
  UnreliableFiles(FileSystem& real, Life& life, std::function<void()> meanwhile)
      : ForwardingFiles(real), life_(life), meanwhile_(std::move(meanwhile)) {}

  std::unique_ptr<ReadableFile> open_read(const std::string& path) override;
  std::unique_ptr<AppendableFile> open_append(const std::string& path) override;
  void replace_durably(const std::string& path, std::string_view content) override;

 private:
  Life& life_;
  std::function<void()> meanwhile_;
};

}  // namespace trailkeep::test
