#include "trailkeep/base/file_editor.h"

#include <fcntl.h>

namespace trailkeep {

FileEditor::FileEditor(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDWR | O_CLOEXEC)) {
  if (!descriptor_) fail_on_file("open", path_);
}

void FileEditor::write_at(uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (count < 0) fail_on_file("write", path_);
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<size_t>(count);
  }
}

void FileEditor::write_again_from(uint64_t offset) {
  for (std::string block(size_t{1} << 20, '\0');;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_.get(), block.data(), block.size(), static_cast<off_t>(offset)));
    if (count < 0) fail_on_file("read", path_);
    if (count == 0) return;
    write_at(offset, {block.data(), static_cast<size_t>(count)});
    offset += static_cast<size_t>(count);
  }
}

void FileEditor::cut_to(uint64_t size) {
  if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) != 0) fail_on_file("cut", path_);
}

void FileEditor::sync() {
  if (fsync(descriptor_.get()) != 0) fail_on_file("sync", path_);
}

}  // namespace trailkeep
