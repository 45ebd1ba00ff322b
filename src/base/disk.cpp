// What makes a file's content and name durable, in terms of a Disk's system calls.
#include "trailkeep/base/disk.h"

#include <filesystem>

#include "trailkeep/base/error.h"

namespace trailkeep {

void WritableFile::write_again_from(uint64_t offset) {
  std::string block(size_t{64} << 10, '\0');
  while (const size_t count = read_at(offset, block)) {
    write_at(offset, {block.data(), count});
    offset += count;
  }
}

std::unique_ptr<WritableFile> Disk::lock(const std::string& path) {
  make_folders(folder_of(path));
  std::unique_ptr<WritableFile> file = try_to_lock(path);
  if (!file) fail(errors::kGroupRunning, "another process is running, and holds {}", path);
  return file;
}

// A later sync of the folder would succeed and write nothing, so a new name is taken back if this one fails.
void Disk::sync_new_name(const std::string& path) {
  try {
    sync_folder(folder_of(path));
  } catch (const Error&) {
    try_to_remove(path);
    throw;
  }
}

std::unique_ptr<AppendableFile> Disk::open_append(const std::string& path) {
  const bool is_new = is_missing(path);
  std::unique_ptr<WritableFile> file = open_write(path, Opening::Append);
  is_new ? sync_new_name(path) : sync_folder(folder_of(path));
  return file;
}

void Disk::replace_durably(const std::string& path, std::string_view content) {
  const std::string draft = path + ".new";
  const std::unique_ptr<WritableFile> file = open_write(draft, Opening::Emptied);
  file->append(content);
  file->sync();
  const bool is_new = is_missing(path);
  rename(draft, path);
  is_new ? sync_new_name(path) : sync_folder(folder_of(path));
}

void Disk::make_folders(const std::string& path) {
  std::filesystem::path partial;
  for (const std::filesystem::path& part : std::filesystem::path(path)) {
    partial /= part;
    if (make_folder(partial)) sync_new_name(partial);
  }
}

}  // namespace trailkeep
