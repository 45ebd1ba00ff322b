#include "producers.h"

#include <sstream>

#include "commands.h"
#include "confirmation.h"
#include "group_arguments.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"
#include "trailkeep/capture/extract.h"
#include "trailkeep/daemon/daemon.h"
#include "trailkeep/pump/pump.h"
#include "trailkeep/target/target.h"

namespace trailkeep::cli {
namespace {

using params::Role;

struct ExtractArguments {
  GroupArguments group;
  bool once = false;
  bool remove = false;
  std::string export_command;
  Confirmation confirmation;
};

void refuse_url_with_password(const std::string& command) {
  std::istringstream words(command);
  for (std::string word; words >> word;) {
    if (word.find("://") == std::string::npos || without_password(word) == word) continue;
    fail(errors::kUsage,
         "a password in a URL of the command would show in the process list; use ~/.pgpass or PGPASSWORD");
  }
}

// The shell gets the command through its environment, which no process list shows. A part that fails must
// fail the whole, or a dump that broke off would pass for a load.
void export_with(const params::ExtractSpec& group, const std::string& command) {
  refuse_url_with_password(command);
  capture::export_snapshot(group, [&](const std::string& snapshot, const std::string& csn) {
    setenv("TRAILKEEP_SNAPSHOT", snapshot.c_str(), 1);
    setenv("TRAILKEEP_CSN", csn.c_str(), 1);
    setenv("TRAILKEEP_EXPORT", command.c_str(), 1);
    if (std::system(R"(exec bash -e -o pipefail -c 'eval "unset TRAILKEEP_EXPORT; $TRAILKEEP_EXPORT"')") != 0)
      fail(errors::kExportFailed, "the export's command failed");
    fmt::print(stderr,
               "The export holds all up to CSN {0}. Load it, and then for the group that applies the trail:\n"
               "  trailkeep instantiation set PARAMS '*.*' {0}\n",
               csn);
  });
}

void run_extract(const ExtractArguments& arguments) {
  const bool exports = !arguments.export_command.empty();
  if (arguments.once + arguments.remove + exports > 1)
    fail(errors::kUsage, "give one of --once, --export and --remove");
  const auto group = arguments.group.load<params::ExtractSpec>();
  if (exports) return export_with(group, arguments.export_command);
  if (!arguments.remove) return run_producer(group, arguments.once);
  arguments.confirmation(
      fmt::format("To be removed from the source: the slot and publication of {}.\n"
                  "Changes that are not in the trail yet will never be.",
                  group.name));
  capture::remove_from_source(group);
}

template <typename RoleSpec>
void add_transfer(Command command, const std::string& examples) {
  const auto arguments = std::make_shared<GroupArguments>();
  arguments->declare(command);
  command.examples(examples).action([arguments] { run_producer(arguments->load<RoleSpec>()); });
}

}  // namespace

void run_producer(const params::GroupSpec& group, bool once) {
  if (once && group.role() != Role::Extract)
    fail(errors::kUsage, "a {} has no --once", name_of(group.role()));
  daemon::run_producer(group, {once}, [&](trail::WorkerControl& worker) {
    if (const auto* spec = group.as<params::ExtractSpec>()) capture::extract(*spec, once, worker);
    if (const auto* spec = group.as<params::PumpSpec>()) pump::send_trail(*spec, worker);
    if (const auto* spec = group.as<params::CollectorSpec>()) pump::collect_trails(*spec, worker);
  });
}

void check_producer(const params::GroupSpec& group, bool syntax_only) {
  fmt::print("{}: the syntax of {} {} is right\n", printable(group.file), name_of(group.role()), group.name);
  for (const std::string& note : group.notes) fmt::print("note: {}\n", printable(note));
  if (syntax_only) return;
  if (const auto* extract = group.as<params::ExtractSpec>()) {
    const capture::SourceCheck check = capture::check_source(*extract);
    for (const std::string& table : check.tables) fmt::print("captures {}\n", printable(table));
    for (const std::string& note : check.notes) fmt::print("note: {}\n", note);
  }
  if (const auto* spec = group.as<params::PumpSpec>()) pump::check_certificates(spec->tls);
  if (const auto* spec = group.as<params::CollectorSpec>()) pump::check_certificates(spec->tls);
  fmt::print("group {} is ready to run\n", group.name);
}

void add_producers(Command program) {
  const auto arguments = std::make_shared<ExtractArguments>();
  Command extract =
      program.subcommand("extract", "Capture a PostgreSQL database's rows and changes into a trail");
  arguments->group.declare(extract);
  extract.flag("--once", arguments->once, "Finish the snapshot, read up to where the source is now, and exit")
      .option(
          "--export", "COMMAND", arguments->export_command,
          "Run a shell command with TRAILKEEP_SNAPSHOT and TRAILKEEP_CSN set, to load a target by pg_dump")
      .flag("--remove", arguments->remove, "Drop the group's slot and publication at the source");
  arguments->confirmation.declare(extract);
  extract
      .examples(
          "  trailkeep extract shop.yaml\n"
          "  trailkeep extract shop.yaml --export 'pg_dump --snapshot=$TRAILKEEP_SNAPSHOT -f shop.sql shop'\n"
          "  trailkeep extract shop.yaml --remove")
      .action([arguments] { run_extract(*arguments); });
  add_transfer<params::PumpSpec>(
      program.subcommand("pump", "Send a trail to a collector on another host, as it grows"),
      "  trailkeep pump send.yaml");
  add_transfer<params::CollectorSpec>(program.subcommand("collect", "Receive trails from pumps"),
                                      "  trailkeep collect receive.yaml");
}

}  // namespace trailkeep::cli
