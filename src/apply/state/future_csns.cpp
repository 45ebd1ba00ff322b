#include "trailkeep/apply/state/future_csns.h"

#include <algorithm>
#include <ranges>

#include "trailkeep/base/log.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::apply {
namespace {

// Of the newest file that has any.
std::optional<Csn> last_csn_of(const params::ReplicatSpec& group, FileSystem& files,
                               const std::function<void()>& on_progress) {
  constexpr uint64_t kRecordsPerReport = 4096;
  const std::vector<trail::ListedFile> listed = trail::list_trail(files, group.trail);
  for (const trail::ListedFile& file : std::views::reverse(listed)) {
    trail::Browser browser(
        files, {.trails = {group.trail}, .first_seqno = file.seqno, .follow = true, .passes_damage = true});
    std::string last;
    for (uint64_t records = 0; const trail::Browser::Item* item = browser.next(); ++records) {
      if (records % kRecordsPerReport == 0) on_progress();
      if (!item->csn.empty()) last = item->csn;
    }
    if (!last.empty()) return Csn(last);
  }
  return std::nullopt;
}

}  // namespace

void warn_of_future_csns(const params::ReplicatSpec& group, FileSystem& files,
                         const std::vector<Instantiation>& entries,
                         const std::function<void()>& on_progress) {
  std::optional<Csn> last;
  try {
    if (!entries.empty()) last = last_csn_of(group, files, on_progress);
  } catch (const Error&) {
    // The trail may be on another host, and a run reports what is wrong with it.
    return;
  }
  for (const Instantiation& entry : entries) {
    if (!last || entry.csn.form() != last->form() || entry.csn <= *last) continue;
    log::warn(
        "CSN {} for {} is past the trail's last, {}, so each change is skipped until the source is there",
        entry.csn.text(), entry.source.text(), last->text());
  }
}

}  // namespace trailkeep::apply
