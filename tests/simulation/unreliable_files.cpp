#include "simulation/unreliable_files.h"

#include "trailkeep/base/error.h"

namespace trailkeep::test {
namespace {

void before_writing(Life& life) {
  life.step();
  if (life.fate.strikes(Fault::StateFolderFull)) fail(errors::kDiskTrouble, "No space left on device");
}

class UnreliableReading final : public ReadableFile {
 public:
  UnreliableReading(std::unique_ptr<ReadableFile> real, Life& life, const std::function<void()>& meanwhile)
      : real_(std::move(real)), life_(life), meanwhile_(meanwhile) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    life_.step();
    meanwhile_();
    if (life_.fate.strikes(Fault::ReadError)) fail(errors::kDiskTrouble, "Input/output error");
    const size_t readable = std::min(into.size(), real_->size() - std::min(offset, real_->size()));
    if (readable > 1 && life_.fate.strikes(Fault::ShortRead))
      into = into.first(life_.fate.dice.from(1, readable - 1));
    return real_->read_at(offset, into);
  }
  uint64_t size() override { return real_->size(); }
  bool still_at_path() override { return real_->still_at_path(); }

 private:
  std::unique_ptr<ReadableFile> real_;
  Life& life_;
  const std::function<void()>& meanwhile_;
};

class UnreliableAppending final : public AppendableFile {
 public:
  UnreliableAppending(std::unique_ptr<AppendableFile> real, Life& life)
      : real_(std::move(real)), life_(life) {}

  void append(std::string_view bytes) override {
    before_writing(life_);
    real_->append(bytes);
  }
  void sync() override {
    before_writing(life_);
    real_->sync();
  }
  uint64_t size() override { return real_->size(); }

 private:
  std::unique_ptr<AppendableFile> real_;
  Life& life_;
};

}  // namespace

std::unique_ptr<ReadableFile> UnreliableFiles::open_read(const std::string& path) {
  auto file = ForwardingFiles::open_read(path);
  return file ? std::make_unique<UnreliableReading>(std::move(file), life_, meanwhile_) : nullptr;
}

std::unique_ptr<AppendableFile> UnreliableFiles::open_append(const std::string& path) {
  before_writing(life_);
  return std::make_unique<UnreliableAppending>(ForwardingFiles::open_append(path), life_);
}

void UnreliableFiles::replace_durably(const std::string& path, std::string_view content) {
  before_writing(life_);
  ForwardingFiles::replace_durably(path, content);
}

}  // namespace trailkeep::test
