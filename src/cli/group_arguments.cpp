#include "group_arguments.h"

#include "printed_arguments.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"
#include "trailkeep/operations/installation.h"

namespace trailkeep::cli {

void GroupArguments::declare(Command& command, Presence presence) {
  command.argument("PARAMS", file, "The group's YAML or .prm file, or its name in /etc/trailkeep", presence)
      .option("--trail", "PREFIX", overrides.trail, "The trail's folder and prefix, in place of the file's")
      .option("--target", "URL", overrides.target_url, "The target database, in place of the file's")
      .option("--state-dir", "DIR", overrides.state_dir, "The state folder, in place of the file's");
}

std::unique_ptr<params::GroupSpec> GroupArguments::load_any() const {
  auto group = params::load_group(real_files(), operations::group_file_for(file), overrides);
  const std::string url = without_password(overrides.target_url);
  if (!overrides.trail.empty()) group->arguments += " --trail " + shell_word(overrides.trail);
  if (!url.empty()) group->arguments += " --target " + shell_word(url);
  if (!overrides.state_dir.empty()) group->arguments += " --state-dir " + shell_word(overrides.state_dir);
  operations::act_as_service_user(*group);
  return group;
}

void PositionArguments::declare(Command& command) {
  command.option("--extseqno", "N", seqno, "The number of a trail file")
      .option("--extrba", "N", rba,
              "Where a transaction starts in that file; by default 0, the file's start");
}

std::optional<Position> PositionArguments::get() const {
  constexpr uint64_t kHighestSeqno = 999'999'999;
  if (rba && !seqno) fail(errors::kUsage, "--extrba needs --extseqno");
  if (seqno > kHighestSeqno) fail(errors::kUsage, "--extseqno is at most {}", kHighestSeqno);
  return seqno ? std::optional(Position{static_cast<uint32_t>(*seqno), rba.value_or(0)}) : std::nullopt;
}

void StartCsnArguments::declare(Command& command) {
  command.option("--atcsn", "CSN", at, "Skip transactions before this CSN")
      .option("--aftercsn", "CSN", after, "Skip transactions up to and including this CSN");
}

apply::StartPoint StartCsnArguments::get() const {
  if (!at.empty() && !after.empty()) fail(errors::kUsage, "give --atcsn or --aftercsn, not both");
  if (at.empty() && after.empty()) return {};
  return {csn_to_compare(at + after), !after.empty()};
}

Csn csn_argument(const std::string& text) {
  auto csn = Csn::parse(text);
  if (!csn) fail(errors::kUsage, "{} is not a CSN such as 7824137832, 0/5002818 or 7:10444", text);
  return std::move(*csn);
}

}  // namespace trailkeep::cli
