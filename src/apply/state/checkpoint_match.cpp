#include "trailkeep/apply/checkpoint_match.h"

#include <algorithm>
#include <utility>

#include "trailkeep/apply/services.h"
#include "trailkeep/base/error.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::apply {
namespace {

// Files that were read before an accepted fall of the CSN have higher CSNs too, but earlier times.
bool lies_past(const Checkpoint& checkpoint, const std::optional<Csn>& csn, Instant commit_time,
               CheckpointMatch match) {
  if (checkpoint.commit_time && commit_time > *checkpoint.commit_time) return true;
  return csn && checkpoint.csn && csn->form() == checkpoint.csn->form() && *csn > *checkpoint.csn &&
         (match == CheckpointMatch::Replaced || commit_time == checkpoint.commit_time);
}

struct FileWork {
  std::optional<uint64_t> unread_from;  // its first transaction past the checkpoint; 0 if nothing precedes it
  bool has_read_work = false;
};

FileWork work_in(FileSystem& files, trail::BrowseOptions file, const Checkpoint& checkpoint,
                 CheckpointMatch match) {
  FileWork work;
  try {
    trail::Browser browser(files, std::move(file));
    bool is_first = true;
    while (const trail::Browser::Item* item = browser.next()) {
      if (item->change == nullptr) continue;
      const uint64_t rba = std::exchange(is_first, false) ? 0 : item->rba;
      if (!item->begins_transaction) continue;
      const auto csn = item->csn.empty() ? std::nullopt : std::optional(Csn(item->csn));
      if (lies_past(checkpoint, csn, item->change->record.commit_time, match))
        return {rba, work.has_read_work};
      work.has_read_work = true;
    }
  } catch (const Error& error) {
    if (error.category() != ErrorCategory::Data) throw;
  }
  return work;
}

}  // namespace

std::string identity_of_file(FileSystem& files, const std::string& path) {
  try {
    if (!files.open_read(path)) return "";
    trail::Browser browser(files, {.trails = {path}, .follow = true});
    const trail::Browser::Item* item = browser.next();
    return item != nullptr && item->header != nullptr ? item->header->identity : "";
  } catch (const Error& error) {
    if (error.category() != ErrorCategory::Data) throw;
    return "";
  }
}

CheckpointMatch match_checkpoint(FileSystem& files, const std::string& path, const trail::Cursor& cursor) {
  if (cursor.file_identity.empty()) return CheckpointMatch::Unproven;
  const std::string identity = identity_of_file(files, path);
  if (identity.empty()) return CheckpointMatch::Missing;
  return identity == cursor.file_identity ? CheckpointMatch::Same : CheckpointMatch::Replaced;
}

std::optional<Position> unread_work_below(const params::ReplicatSpec& group, FileSystem& files,
                                          const Checkpoint& checkpoint) {
  if (!checkpoint.cursor) return std::nullopt;
  const uint32_t seqno = checkpoint.cursor->position.seqno;
  const trail::ReaderOptions options = reader_options_for(group, files);
  const std::vector<trail::ListedFile> listed = trail::list_trail(files, options.trail);
  const auto own = std::ranges::find(listed, seqno, &trail::ListedFile::seqno);
  const CheckpointMatch match =
      own == listed.end() ? CheckpointMatch::Missing : match_checkpoint(files, own->path, *checkpoint.cursor);
  if (match != CheckpointMatch::Replaced && match != CheckpointMatch::Missing) return std::nullopt;

  std::optional<Position> lowest;
  for (auto file = listed.rbegin(); file != listed.rend(); ++file) {
    if (file->seqno >= seqno) continue;
    const FileWork work =
        work_in(files, {.trails = {file->path}, .definitions = options.definitions, .follow = true},
                checkpoint, match);
    if (work.unread_from) lowest = {file->seqno, *work.unread_from};
    if (work.has_read_work) break;
  }
  return lowest;
}

void refuse_trail_begun_again(const params::ReplicatSpec& group, FileSystem& files,
                              const trail::Reader& reader, const Checkpoint& checkpoint,
                              const trail::Transaction& next) {
  const std::optional<trail::Cursor>& cursor = checkpoint.cursor;
  // A reader that finds its file replaced says may_repeat. At RBA 0 it does not look.
  if (!cursor || (!next.may_repeat && cursor->position.rba > 0)) return;
  if (!lies_past(checkpoint, next.csn, next.commit_time, CheckpointMatch::Replaced)) return;
  const std::string path = reader.path_of(cursor->position.seqno);
  if (match_checkpoint(files, path, *cursor) != CheckpointMatch::Replaced) return;
  const std::optional<Position> unread = unread_work_below(group, files, checkpoint);
  if (!unread) return;
  throw Error(
      errors::kTrailBegunAgain,
      fmt::format("{} has been replaced, and the files from {} on hold transactions past the checkpoint; was "
                  "the trail begun again?",
                  path, reader.path_of(unread->seqno)),
      {.advice = fmt::format("\n  resume, if they are new:  trailkeep alter {} --extseqno {} --extrba {}",
                             group.arguments, unread->seqno, unread->rba)});
}

}  // namespace trailkeep::apply
