#include "trailkeep/operations/status.h"

#include <algorithm>

#include "disk_facts.h"
#include "latest_checkpoint.h"
#include "trailkeep/apply/checkpoint_match.h"
#include "trailkeep/base/exit_code.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/url.h"
#include "trailkeep/operations/control.h"
#include "trailkeep/params/replicat_spec.h"
#include "trailkeep/trail/listing.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::operations {
namespace {

using std::chrono::milliseconds;

constexpr size_t kLargestStatusFile = size_t{256} << 20;

std::string status_path(const std::string& state_dir, const std::string& group) {
  return join_path(state_dir, group + ".status");
}

// The source's clock may be ahead of ours.
milliseconds time_between(Instant earlier, Instant later) {
  return std::max(std::chrono::floor<milliseconds>(later - earlier), milliseconds(0));
}

void warn_of_failure(Status& status, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    status.warnings.emplace_back(error.what());
  }
}

// Where the checkpoint's file is another than the one that was read, its RBA means nothing.
bool note_replaced_file(Status& status) {
  const trail::Cursor cursor{.file_identity = status.file_identity};
  if (apply::match_checkpoint(real_files(), status.oldest_file_needed, cursor) !=
      apply::CheckpointMatch::Replaced)
    return false;
  status.warnings.push_back(
      status.oldest_file_needed +
      " is not the file that the checkpoint is in: it was replaced, or this is another trail");
  return true;
}

void note_wait_for_file(Status& status) {
  status.waits_for_file = true;
  status.at_eof = false;
  status.lag.reset();
  const std::vector<trail::ListedFile> lower = trail::list_trail(real_files(), status.trail);
  if (const auto facts = lower.empty() ? std::nullopt : disk_facts_of(lower.back().path))
    status.trail_written_at = facts->written_at;
}

void measure_trail(Status& status) {
  const auto first = static_cast<uint32_t>(status.seqno.value_or(0));
  const std::vector<trail::ListedFile> files = trail::list_trail(real_files(), status.trail, first);
  const bool has_first = !files.empty() && (!status.seqno || files.front().seqno == first);
  if (has_first) {
    status.oldest_file_needed = files.front().path;
  } else if (status.seqno) {
    status.oldest_file_needed = trail::Reader(real_files(), {.trail = status.trail}).path_of(first);
    status.oldest_file_missing = !files.empty() || status.rba > 0;
  }

  if (files.empty() && !status.seqno)
    status.warnings.push_back("the trail " + status.trail + " has no file yet");

  if (files.empty() && status.rba == 0U) return note_wait_for_file(status);

  const uint64_t read = has_first && !note_replaced_file(status) ? status.rba.value_or(0) : 0;
  uint64_t behind = 0;
  for (const trail::ListedFile& file : files) {
    const std::optional<DiskFacts> facts = disk_facts_of(file.path);
    if (!facts) continue;
    behind += facts->size - (status.seqno == file.seqno ? std::min(facts->size, read) : 0);
    if (file.path == status.oldest_file_needed) status.oldest_file_written_at = facts->written_at;
    status.trail_written_at = facts->written_at;
  }
  status.bytes_behind = behind;
  status.at_eof |= behind == 0 && !status.oldest_file_missing;
  if (status.at_eof) status.lag = milliseconds(0);
}

// For a group whose processes, if it has any, do not answer.
Status left_behind(const params::GroupSpec& group, const std::vector<Process>& processes) {
  Status status;
  warn_of_failure(status, [&] {
    status = read_status_file(group).value_or(Status());
    status.warnings.clear();
  });
  status.at_eof = false;
  status.transaction_records = status.transaction_changes = 0;
  if (!processes.empty()) {
    status.state = State::Unresponsive;
    status.reason.clear();
    status.stopped_at.reset();
    status.error_code.clear();
    status.exit_code = 0;
  } else if (status.state < State::Stopped) {
    status.state = State::Abended;
    status.error_code = errors::kKilled.name;
    status.exit_code = static_cast<uint64_t>(exit_code_of(errors::kKilled.category));
    status.reason =
        fmt::format("process {} on {} was killed or crashed, or its host went down; start the group again",
                    status.pid.value_or(0), status.host);
  }
  return status;
}

void note_latest_checkpoint(Status& status, const params::GroupSpec& group) {
  const LatestCheckpoint latest = latest_checkpoint_of(group);
  const bool from_target = group.role() == params::Role::Replicat && latest.target_problem.empty();
  if (!latest.target_problem.empty()) status.warnings.push_back(latest.target_problem);
  note_checkpoint(status, latest.checkpoint.value_or(apply::Checkpoint()), from_target ? "target" : "file");
  if (latest.checkpoint || !from_target) return;
  note_checkpoint_file(status);
  if (status.seqno) {
    status.warnings.push_back(
        fmt::format("the target has no checkpoint; the checkpoint file is at --extseqno {} --extrba {}",
                    *status.seqno, *status.rba));
  }
}

}  // namespace

void note_group(Status& status, const params::GroupSpec& group) {
  status.group = group.name;
  status.program = name_of(group.role());
  status.file = group.file;
  status.trail = group.trail;
  if (const auto* replicat = group.as<params::ReplicatSpec>())
    status.target = without_password(replicat->target.url);
  status.state_dir = group.state_dir;
  status.taken_at = real_clock().now();
}

void note_checkpoint(Status& status, const apply::Checkpoint& checkpoint, std::string_view from) {
  const bool exists = checkpoint.revision > 0;
  status.checkpoint_from = exists ? from : "";
  status.checkpoint_at = exists ? std::optional(checkpoint.written_at) : std::nullopt;
  status.csn = checkpoint.csn ? checkpoint.csn->text() : "";
  status.commit_time = checkpoint.commit_time;
  status.totals = checkpoint.totals;
  const apply::StartPoint& start = checkpoint.start;
  status.start_at_csn = start.csn && !start.after_csn ? start.csn->text() : "";
  status.start_after_csn = start.csn && start.after_csn ? start.csn->text() : "";
  status.start_time = start.time;
  status.file_identity = checkpoint.cursor ? checkpoint.cursor->file_identity : "";
  status.seqno = status.rba = std::nullopt;
  if (checkpoint.cursor) {
    status.seqno = checkpoint.cursor->position.seqno;
    status.rba = checkpoint.cursor->position.rba;
  }
  status.lag = status.lag_at_checkpoint = std::nullopt;
  if (checkpoint.commit_time) {
    status.lag_at_checkpoint = time_between(*checkpoint.commit_time, checkpoint.written_at);
    status.lag = time_between(*checkpoint.commit_time, status.taken_at);
  }
}

void note_checkpoint_file(Status& status) {
  warn_of_failure(status, [&] {
    const std::string path = apply::checkpoint_path(status.state_dir, status.group);
    if (const auto checkpoint = apply::read_checkpoint_file(real_files(), path))
      note_checkpoint(status, *checkpoint, "file");
  });
}

void note_trail(Status& status) {
  status.bytes_behind.reset();
  status.oldest_file_needed.clear();
  status.oldest_file_missing = status.waits_for_file = false;
  status.oldest_file_written_at = status.trail_written_at = std::nullopt;
  if (!status.trail.empty()) warn_of_failure(status, [&] { measure_trail(status); });
}

std::optional<Status> read_status_file(const params::GroupSpec& group) {
  const std::string path = status_path(group.state_dir, group.name);
  const auto text = read_file(real_files(), path, kLargestStatusFile);
  return text ? std::optional(parse_status(*text, path)) : std::nullopt;
}

void write_status_file(const Status& status) {
  try {
    real_files().make_folders(status.state_dir);
    real_files().replace_durably(status_path(status.state_dir, status.group), to_json(status) + "\n");
  } catch (const Error& error) {
    log::warn("{}; `trailkeep info` will not know of this run", error.what());
  }
}

Status status_of(const params::GroupSpec& group) {
  const std::vector<Process> processes = processes_of(group);
  const bool is_live = !processes.empty() && processes.front().status;
  Status status = is_live ? *processes.front().status : left_behind(group, processes);
  status.silent_processes =
      static_cast<uint64_t>(std::ranges::count_if(processes, [](const Process& it) { return !it.status; }));
  status.standbys = is_live ? processes.size() - status.silent_processes - 1 : 0;
  if (status.silent_processes > 0)
    status.warnings.emplace_back(
        "a process of the group does not answer: is it stopped by a signal, or hung?");
  // A standby has not read the checkpoint. A process that waits for the target has said why it cannot.
  if (is_live && status.state != State::Standby) return status;
  note_group(status, group);
  warn_of_failure(status, [&] { note_latest_checkpoint(status, group); });
  if (group.role() != params::Role::Extract) note_trail(status);
  return status;
}

}  // namespace trailkeep::operations
