#include "readable.h"

#include "trailkeep/base/error.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::operations {
namespace {

bool can_start_at(trail::Reader& reader, Position position) {
  try {
    reader.seek(trail::Cursor{position});
    reader.next_transaction();
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<Position> first_transaction_in(const trail::ListedFile& file,
                                             const trail::ReaderOptions& options, Position from) {
  try {
    trail::Browser browser(real_files(),
                           {.trails = {file.path}, .definitions = options.definitions, .follow = true});
    while (const trail::Browser::Item* item = browser.next()) {
      const Position position{file.seqno, item->rba};
      if (item->begins_transaction && position >= from) return position;
    }
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

// A reader cannot get past damage within a file, so the first transaction of each file is all there is to
// try.
std::optional<Position> next_readable_place(trail::Reader& reader, const trail::ReaderOptions& options,
                                            Position stuck) {
  for (const trail::ListedFile& file : trail::list_trail(real_files(), options.trail, stuck.seqno)) {
    if (const Position start{file.seqno, 0}; start > stuck && can_start_at(reader, start)) return start;
    if (const auto start = first_transaction_in(file, options, stuck); start && can_start_at(reader, *start))
      return start;
  }
  return std::nullopt;
}

}  // namespace trailkeep::operations
