#include "trail_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace trailkeep::trail {

std::string read_range(ReadableFile& file, uint64_t offset, size_t length) {
  std::string bytes(length, '\0');
  size_t filled = 0;
  while (filled < length) {
    const size_t count = file.read_at(offset + filled, std::span(bytes).subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  bytes.resize(filled);
  return bytes;
}

std::string numbered_path(std::string_view trail, uint32_t seqno, bool nine_digits) {
  return fmt::format("{}{:0{}}", trail, seqno, nine_digits || seqno > 999999 ? 9 : 6);
}

std::vector<uint32_t> TrailFolder::list() {
  const std::string_view prefix = std::string_view(trail_).substr(trail_.rfind('/') + 1);
  std::vector<uint32_t> numbers;
  bool prefix_is_a_name = false;
  for (const std::string& name : files_->list(folder_of(trail_)).value_or(std::vector<std::string>())) {
    if (!name.starts_with(prefix)) continue;
    std::string_view digits = std::string_view(name).substr(prefix.size());
    if (digits.ends_with(kGzipSuffix)) digits.remove_suffix(kGzipSuffix.size());
    prefix_is_a_name |= digits.empty();
    uint32_t seqno = 0;
    if ((digits.size() == 6 || digits.size() == 9) &&
        std::from_chars(digits.begin(), digits.end(), seqno).ptr == digits.end()) {
      numbers.push_back(seqno);
      if (!seen_a_file_) nine_digits_ = digits.size() == 9;
    }
  }
  if (!seen_a_file_) stands_alone_ = prefix_is_a_name && numbers.empty();
  if (stands_alone_) numbers.assign(prefix_is_a_name ? 1 : 0, 0);
  seen_a_file_ |= !numbers.empty();
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

bool TrailFolder::take_as_one_file() {
  seen_a_file_ = stands_alone_ = !trail_.ends_with('/') && files_->open_read(trail_) != nullptr;
  return stands_alone_;
}

TrailFolder::Opened TrailFolder::open(uint32_t seqno) {
  if (!found_a_file() || (stands_alone_ && seqno != 0)) return {};
  for (const std::string_view suffix : {std::string_view(), kGzipSuffix}) {
    for (const bool nine_digits : {true, false}) {
      std::string path = stands_alone_ ? trail_ : numbered_path(trail_, seqno, nine_digits);
      path += suffix;
      if (auto file = files_->open_read(path)) {
        nine_digits_ = nine_digits;
        return {std::move(file), std::move(path)};
      }
    }
  }
  return {};
}

std::string TrailFolder::path_of(uint32_t seqno) {
  if (Opened opened = open(seqno); opened.file) return std::move(opened.path);
  return stands_alone_ ? trail_ : numbered_path(trail_, seqno, nine_digits_);
}

}  // namespace trailkeep::trail
