#include "simulation/simulated_disk.h"

#include <algorithm>
#include <utility>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/error.h"

namespace trailkeep::test {
namespace {

// A sector, so that small files have several.
constexpr size_t kPageBytes = 512;

// As far as both reach.
void copy_page(const std::string& from, std::string& to, size_t page) {
  const size_t start = page * kPageBytes;
  const size_t end = std::min({start + kPageBytes, from.size(), to.size()});
  if (start < end) from.copy(to.data() + start, end - start, start);
}

}  // namespace

class SimulatedDisk::File final : public WritableFile {
 public:
  File(SimulatedDisk& disk, std::string path, std::shared_ptr<Inode> inode)
      : disk_(disk), path_(std::move(path)), inode_(std::move(inode)) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    return offset < size() ? inode_->cached.copy(into.data(), into.size(), offset) : 0;
  }
  uint64_t size() override { return inode_->cached.size(); }
  bool still_at_path() override { return disk_.names_.contains(path_) && disk_.names_.at(path_) == inode_; }
  void append(std::string_view bytes) override { write_at(size(), bytes); }

  void write_at(uint64_t offset, std::string_view bytes) override {
    if (!disk_.step() || bytes.empty()) return;
    const bool fails = disk_.strikes(Fault::WriteFails);
    disk_.write(*inode_, offset, fails ? bytes.substr(0, disk_.fate_.dice.below(bytes.size())) : bytes);
    if (fails) fail_on_file("write", path_, ENOSPC);
  }

  void cut_to(uint64_t size) override {
    if (!disk_.step()) return;
    inode_->cached.resize(size);
    inode_->stored.resize(std::min(inode_->stored.size(), size));
  }

  void sync() override {
    if (!disk_.step() || disk_.makes(Mistake::FileNotSynced)) return;
    has_failed_ = has_failed_ || !disk_.sync_file(*inode_);
    if (has_failed_ && !disk_.makes(Mistake::FailedSyncIgnored)) fail_on_file("sync", path_, EIO);
  }

 private:
  SimulatedDisk& disk_;
  std::string path_;
  std::shared_ptr<Inode> inode_;
  bool has_failed_ = false;
};

void SimulatedDisk::start_process() {
  is_killed_ = false;
  newest_name_.clear();
}

void SimulatedDisk::undisturbed(const std::function<void()>& work) {
  const bool was_undisturbed = std::exchange(is_undisturbed_, true);
  work();
  is_undisturbed_ = was_undisturbed;
}

MemoryFiles SimulatedDisk::durable_files() const {
  MemoryFiles files;
  for (const auto& [path, inode] : stored_names_) files.replace_durably(path, inode->stored);
  return files;
}

// A destructor must not throw, so it meets no fault.
bool SimulatedDisk::strikes(Fault fault) {
  return !is_undisturbed_ && std::uncaught_exceptions() == 0 && fate_.strikes(fault);
}

// Before each change. False for one by the destructors of a killed process, which must have no effect.
bool SimulatedDisk::step() {
  if (is_undisturbed_) return true;
  if (is_killed_) return false;
  if (strikes(Fault::CacheDropped)) drop_clean_pages();
  const bool is_power_cut = strikes(Fault::PowerCut);
  if (is_power_cut) cut_power();
  is_killed_ = is_power_cut || strikes(Fault::KillAtDisk);
  if (is_killed_) throw Killed();
  return true;
}

void SimulatedDisk::write(Inode& inode, uint64_t offset, std::string_view bytes) {
  const uint64_t end = offset + bytes.size();
  const bool is_same = end <= inode.cached.size() && inode.cached.compare(offset, bytes.size(), bytes) == 0;
  if (bytes.empty() || (is_same && makes(Mistake::NotWrittenAgain))) return;
  inode.cached.resize(std::max(inode.cached.size(), end));
  bytes.copy(inode.cached.data() + offset, bytes.size());
  for (size_t page = offset / kPageBytes; page * kPageBytes < end; ++page) inode.dirty_pages.insert(page);
}

bool SimulatedDisk::sync_file(Inode& inode) {
  const bool fails = !inode.dirty_pages.empty() && strikes(Fault::SyncFails);
  if (fails) store_some_pages(inode);
  if (!fails) inode.stored.resize(inode.cached.size());
  for (const size_t page : std::exchange(inode.dirty_pages, {})) copy_page(inode.cached, inode.stored, page);
  if (fails && fate_.dice.one_in(2)) drop_clean_pages();
  return !fails;
}

// The size may reach the disk before the pages do, which then read as zeros.
void SimulatedDisk::store_some_pages(Inode& inode) {
  Dice& dice = fate_.dice;
  inode.stored.resize(dice.one_in(2) ? inode.cached.size()
                                     : dice.from(inode.stored.size(), inode.cached.size()));
  const size_t odds_of_loss = dice.one_of(std::array<size_t, 4>{1, 2, 8, 200});
  for (const size_t page : std::exchange(inode.dirty_pages, {})) {
    if (!dice.one_in(odds_of_loss)) copy_page(inode.cached, inode.stored, page);
  }
}

void SimulatedDisk::drop_clean_pages() {
  for (const auto& [path, inode] : names_) {
    std::string found = inode->stored;
    found.resize(inode->cached.size());
    for (const size_t page : inode->dirty_pages) copy_page(inode->cached, found, page);
    inode->cached = std::move(found);
  }
}

void SimulatedDisk::store_name(const std::string& path) {
  stored_names_.erase(path);
  if (names_.contains(path)) stored_names_[path] = names_.at(path);
}

// One that fails loses the name which it was called for.
bool SimulatedDisk::sync_names(const std::string& folder) {
  const auto is_here = [&](const std::string& path) { return folder_of(path) == folder; };
  if (std::ranges::any_of(dirty_names_, is_here) && strikes(Fault::FolderSyncFails)) {
    if (is_here(newest_name_)) dirty_names_.erase(newest_name_);
    return false;
  }
  for (const std::string& path : dirty_names_) {
    if (is_here(path)) store_name(path);
  }
  std::erase_if(dirty_names_, is_here);
  return true;
}

void SimulatedDisk::cut_power() {
  ++power_cuts_;
  for (const std::string& path : std::exchange(dirty_names_, {})) {
    if (fate_.dice.one_in(2)) store_name(path);
  }
  names_ = stored_names_;
  for (const auto& [path, inode] : names_) {
    store_some_pages(*inode);
    inode->cached = inode->stored;
  }
}

std::optional<std::vector<std::string>> SimulatedDisk::list(const std::string& folder) {
  std::vector<std::string> names;
  for (const auto& [path, inode] : names_) {
    if (path.starts_with(folder + "/")) names.push_back(path.substr(folder.size() + 1));
  }
  return names;
}

std::unique_ptr<ReadableFile> SimulatedDisk::open_read(const std::string& path) {
  return is_missing(path) ? nullptr : std::make_unique<File>(*this, path, names_.at(path));
}

std::unique_ptr<WritableFile> SimulatedDisk::open_write(const std::string& path, Opening opening) {
  if (!step()) return std::make_unique<File>(*this, path, std::make_shared<Inode>());
  if (opening == Opening::Edit && is_missing(path)) fail_on_file("open", path, ENOENT);
  if (opening == Opening::Emptied || is_missing(path)) {
    names_[path] = std::make_shared<Inode>();
    dirty_names_.insert(path);
    if (!is_undisturbed_) newest_name_ = path;
  }
  return std::make_unique<File>(*this, path, names_.at(path));
}

std::unique_ptr<WritableFile> SimulatedDisk::try_to_lock(const std::string& path) {
  std::unique_ptr<WritableFile> file =
      open_write(path, makes(Mistake::SyncedPositionForgotten) ? Opening::Emptied : Opening::Append);
  newest_name_.clear();
  return file;
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
  if (!step()) return;
  names_[to] = names_.extract(from).mapped();
  dirty_names_.insert({from, newest_name_ = to});
}

void SimulatedDisk::try_to_remove(const std::string& path) {
  if (makes(Mistake::NameKeptAfterFailedSync)) return;
  names_.erase(path);
  dirty_names_.insert(path);
}

void SimulatedDisk::sync_folder(const std::string& path) {
  if (step() && !makes(Mistake::FolderNotSynced) && !sync_names(path)) fail_on_file("sync", path, EIO);
}

std::error_code SimulatedDisk::sync_for_reader(const std::string& path) {
  if (!step() || makes(Mistake::SentBeforeSynced)) return {};
  const bool is_synced = is_missing(path) ? sync_names(path) : sync_file(*names_.at(path));
  return is_synced ? std::error_code() : std::make_error_code(std::errc::io_error);
}

}  // namespace trailkeep::test
