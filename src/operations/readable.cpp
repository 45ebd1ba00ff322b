#include "readable.h"

#include "trailkeep/base/error.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::operations {
namespace {

bool can_start_at(trail::Reader& reader, Position position) {
  try {
    reader.seek(past_any_damage(position));
    reader.next_transaction();
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<Position> first_start_in(const trail::ListedFile& file, trail::Reader& reader,
                                       const trail::ReaderOptions& options, Position from) {
  // Each try reads the file from its start.
  constexpr int kMostTries = 8;
  try {
    trail::Browser browser(
        real_files(),
        {.trails = {file.path}, .definitions = options.definitions, .follow = true, .passes_damage = true});
    int tries = 0;
    for (const auto* item = browser.next(); item != nullptr && tries < kMostTries; item = browser.next()) {
      const Position position{file.seqno, item->rba};
      if (!item->begins_transaction || position < from) continue;
      if (can_start_at(reader, position)) return position;
      ++tries;
    }
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Position> next_readable_place(trail::Reader& reader, const trail::ReaderOptions& options,
                                            Position stuck) {
  for (const trail::ListedFile& file : trail::list_trail(real_files(), options.trail, stuck.seqno)) {
    if (const Position start{file.seqno, 0}; start > stuck && can_start_at(reader, start)) return start;
    if (const auto start = first_start_in(file, reader, options, stuck)) return start;
  }
  return std::nullopt;
}

}  // namespace trailkeep::operations
