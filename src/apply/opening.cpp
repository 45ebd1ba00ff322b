#include "opening.h"

#include "trailkeep/base/log.h"

namespace trailkeep::apply {
namespace {

std::string describe(const StartPoint& start) {
  if (!start.csn) return "at " + to_iso(*start.time);
  return fmt::format("{} CSN {}", start.after_csn ? "after" : "at", start.csn->text());
}

// Empty if the checkpoint file gives no position.
std::string way_on_by_file(const params::GroupSpec& group, FileSystem& files, const std::string& path) {
  try {
    const auto cursor = read_checkpoint_file(files, path).value_or(Checkpoint()).cursor;
    if (!cursor) return "";
    return fmt::format(
        "\n  if only the checkpoint was lost, after a clean stop:  trailkeep alter {} --extseqno {} --extrba "
        "{}",
        group.arguments, cursor->position.seqno, cursor->position.rba);
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

void open_checkpoint(const Session::Parts& parts, CheckpointTable& checkpoints, AuditTable& audit,
                     history::Store& history) {
  const params::GroupSpec& group = parts.group;
  const std::optional<Checkpoint> stored = checkpoints.read();
  if (!stored) {
    const std::string path = checkpoint_path(group.state_dir, group.name);
    const bool has_file = parts.services.files.open_read(path) != nullptr;
    if (has_file || history.has_rows() || parts.progress.revision() > 0) {
      fail_with_remedy(
          "the target has no checkpoint for group {}, yet {} shows that it has run: was the target "
          "restored, or is it another?{}\n  say where to go on:  trailkeep alter {} --extseqno N --extrba N",
          group.name, has_file ? path : "its past work", way_on_by_file(group, parts.services.files, path),
          group.arguments);
    }
  }
  checkpoints.create_if_missing();

  StartPoint start = parts.options.start;
  if (!stored && !start.is_set()) start.time = group.begin_time;
  Checkpoint checkpoint = stored.value_or(Checkpoint());
  if (start.csn && checkpoint.csn && *checkpoint.csn > *start.csn) {
    log::warn("the group is past CSN {} already; only `trailkeep alter` moves it back", start.csn->text());
  }
  if (start.is_set()) {
    checkpoint.start = start;
    ++checkpoint.revision;
    checkpoint.written_at = parts.services.clock.now();
    parts.target.begin();
    audit.record("start", describe(start));
    checkpoints.write(checkpoint);
    parts.target.commit();
  }
  if (checkpoint.start.is_set())
    log::info("passing over transactions, to start {}", describe(checkpoint.start));
  parts.progress.publish(checkpoint);
}

}  // namespace trailkeep::apply
