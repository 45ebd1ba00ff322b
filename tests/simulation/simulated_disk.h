#pragma once

#include <functional>
#include <map>
#include <set>

#include "simulation/fate.h"
#include "simulation/memory_files.h"
#include "trailkeep/base/disk.h"

namespace trailkeep::test {

// Each makes the product act as it would with one mistake, to show that a simulation can fail.
enum class Mistake {
  None,
  FileNotSynced,
  FolderNotSynced,
  FailedSyncIgnored,
  NotWrittenAgain,
  NameKeptAfterFailedSync,
  SentBeforeSynced,
  SyncedPositionForgotten,
  ConfirmedBeforeDurable,
  RepeatsNotSkipped,
};

// The disk of one host, with its page cache, as one process meets it. Any call may end that process by
// throwing Killed, with or without a power cut.
//
// A power cut keeps any of the pages and names that were not synced. A sync that fails writes any of them
// too, and takes the others for written, as Linux does: reads find them until the cache drops them, and no
// later sync writes them. Folders themselves are durable at once.
class SimulatedDisk final : public Disk {
 public:
  SimulatedDisk(Fate& fate, Mistake mistake) : fate_(fate), mistake_(mistake) {}

  void start_process();
  bool is_process_killed() const { return is_killed_; }
  size_t power_cuts() const { return power_cuts_; }
  // For what other programs do on this host, with no fault and no mistake.
  void undisturbed(const std::function<void()>& work);
  // What a power cut is sure to leave.
  MemoryFiles durable_files() const;

  std::optional<std::vector<std::string>> list(const std::string& folder) override;
  std::unique_ptr<ReadableFile> open_read(const std::string& path) override;
  std::unique_ptr<WritableFile> open_write(const std::string& path, Opening opening) override;
  void rename(const std::string& from, const std::string& to) override;
  void try_to_remove(const std::string& path) override;
  bool make_folder(const std::string& /*path*/) override { return false; }
  void sync_folder(const std::string& path) override;
  std::error_code sync_for_reader(const std::string& path) override;
  bool is_missing(const std::string& path) override { return !names_.contains(path); }
  uint64_t free_bytes(const std::string& /*path*/) override { return uint64_t{1} << 40; }

 private:
  struct Inode {
    std::string cached;
    std::string stored;
    std::set<size_t> dirty_pages;
  };
  using Names = std::map<std::string, std::shared_ptr<Inode>>;
  class File;

  std::unique_ptr<WritableFile> try_to_lock(const std::string& path) override;
  bool step();
  bool strikes(Fault fault);
  bool makes(Mistake mistake) const { return mistake_ == mistake && !is_undisturbed_; }
  void write(Inode& inode, uint64_t offset, std::string_view bytes);
  bool sync_file(Inode& inode);
  bool sync_names(const std::string& folder);
  void store_some_pages(Inode& inode);
  void store_name(const std::string& path);
  void drop_clean_pages();
  void cut_power();

  Fate& fate_;
  Mistake mistake_;
  Names names_;
  Names stored_names_;
  std::set<std::string> dirty_names_;
  std::string newest_name_;  // that this process has made
  size_t power_cuts_ = 0;
  bool is_killed_ = false;
  bool is_undisturbed_ = false;
};

}  // namespace trailkeep::test
