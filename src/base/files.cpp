#include "trailkeep/base/files.h"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/error.h"

namespace trailkeep {
namespace {

namespace fs = std::filesystem;

}  // namespace

void fail_on_file(std::string_view action, const std::string& path, int error) {
  const bool may_pass = error == ENOSPC || error == EDQUOT || error == EIO || error == ESTALE ||
                        error == EMFILE || error == ENFILE || error == ENOMEM || error == ETIMEDOUT;
  fail(may_pass ? errors::kDiskTrouble : errors::kFileAccess, "cannot {} {}: {}", action, path,
       std::generic_category().message(error));
}

std::optional<std::string> read_file(FileSystem& files, const std::string& path, size_t limit_bytes) {
  const auto file = files.open_read(path);
  if (!file) return std::nullopt;
  std::string content;
  std::string block(size_t{64} << 10, '\0');
  // A device, or a file that grows, has more than its size says.
  for (const uint64_t size = file->size(); const size_t count = file->read_at(content.size(), block);) {
    if (std::max<uint64_t>(size, content.size() + count) > limit_bytes) {
      fail(errors::kFileTooLarge, "{} is larger than the limit of {} bytes", path, limit_bytes);
    }
    content.append(block, 0, count);
  }
  return content;
}

std::string join_path(std::string_view folder, std::string_view path) {
  return folder == "." ? std::string(path) : (fs::path(folder) / path).string();
}

std::string folder_of(std::string_view path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder.string();
}

}  // namespace trailkeep
