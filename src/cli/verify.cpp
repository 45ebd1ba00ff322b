#include <memory>

#include "commands.h"
#include "group_arguments.h"
#include "trailkeep/apply/trail_audit.h"
#include "trailkeep/base/text.h"

namespace trailkeep::cli {
namespace {

struct VerifyArguments {
  GroupArguments group;
  std::vector<std::string> digests;
  bool against_trail = false;
};

std::vector<history::Witness> witnesses_for(const params::GroupSpec& group,
                                            const VerifyArguments& arguments) {
  std::vector<history::Witness> witnesses = history::read_witnesses(group, real_files());
  for (const std::string& text : arguments.digests) {
    const auto head = history::Head::parse(text);
    if (!head)
      fail(ExitCode::Usage, "{} is not what `trailkeep digest` prints: a number, a colon and 64 digits",
           text);
    witnesses.push_back({*head, "--digest"});
  }
  return witnesses;
}

void print_verification(const history::Verification& result, const std::vector<history::Witness>& witnesses) {
  for (const history::Entry& event : result.events) {
    const bool is_pruning = event.kind == history::kPruningEntry;
    fmt::print("{}\n", printable(fmt::format(
                           "seal {}, {}: {} {}", event.number, to_iso(event.latest_time),
                           is_pruning ? fmt::format("pruned {} rows of {},", event.row_count, event.table)
                                      : event.kind,
                           event.detail)));
  }
  for (const std::string& fault : result.faults.first) fmt::print("FAULT {}\n", printable(fault));
  if (result.faults.count > 0) return;
  fmt::print("verified {} rows under {} seals{}\n", result.sealed_rows, result.head.number,
             result.first_keyed > 0 ? fmt::format(", keyed from seal {} on", result.first_keyed) : "");
  if (result.counted_rows > 0)
    fmt::print("only counted {} rows, written with seal_rows off\n", result.counted_rows);
  if (result.head.number > 0) fmt::print("head: {}\n", result.head.text());
  for (const history::Witness& witness : witnesses)
    fmt::print("{} vouches for it up to seal {}\n", printable(witness.origin), witness.head.number);
  if (witnesses.empty())
    fmt::print("no head from outside the database was there to compare with; see --digest\n");
}

void verify_history(const VerifyArguments& arguments) {
  const params::GroupSpec group = arguments.group.load();
  const std::string key = history::seal_key_of(group, real_files());
  const std::vector<history::Witness> witnesses = witnesses_for(group, arguments);
  const auto target = target::connect(apply::read_only_login_for(group));
  history::Snapshot snapshot(*target, group.name);
  history::Verification result = verify(snapshot, key, witnesses);
  const apply::Checkpoint checkpoint =
      apply::CheckpointTable(*target, group.name).read().value_or(apply::Checkpoint());
  if (checkpoint.next_history_seq > result.last_seq + 1) {
    result.faults.add(fmt::format("_seq {} to {} were written, says the checkpoint, but their seals are gone",
                                  result.last_seq + 1, checkpoint.next_history_seq - 1));
  }
  if (checkpoint.revision == 0 && result.head.number == 0 && result.faults.count == 0)
    fail(ExitCode::Config, "group {} has written nothing to {}", group.name,
         target::without_password(group.target_url));
  if (arguments.against_trail) {
    for (const auto& [end, count] : apply::audit_against_trail(group, {}, snapshot, checkpoint, result))
      fmt::print("{:>10} {}\n", count, end);
  }
  print_verification(result, witnesses);
  std::fflush(stdout);
  if (result.faults.count > 0)
    fail(ExitCode::Data, "the history of group {} does not verify; faults: {}", group.name,
         result.faults.count);
}

void print_digest(const GroupArguments& arguments) {
  const params::GroupSpec group = arguments.load();
  const auto target = target::connect(apply::read_only_login_for(group));
  const history::Head head = history::Chain(*target, group.name).head();
  if (head.number == 0) fail(ExitCode::Data, "group {} has no seal yet", group.name);
  fmt::print("{}\n", printable(head.text()));
}

}  // namespace

void add_verify(Command program) {
  const auto arguments = std::make_shared<VerifyArguments>();
  Command verify = program.subcommand("verify", "Prove that managed history has not been edited");
  arguments->group.declare(verify);
  verify
      .option("--digest", "HEAD", arguments->digests,
              "A head kept from `trailkeep digest` or the log; may be repeated")
      .flag("--against-trail", arguments->against_trail,
            "Also map the trail again, and account for each change")
      .action([arguments] { verify_history(*arguments); });

  Command digest = program.subcommand("digest", "Print the head of the seals, to keep outside the database");
  arguments->group.declare(digest);
  digest.action([arguments] { print_digest(arguments->group); });
}

}  // namespace trailkeep::cli
