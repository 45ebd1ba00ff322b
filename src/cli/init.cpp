#include <filesystem>
#include <fstream>
#include <memory>

#include "commands.h"
#include "dump_output.h"
#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"
#include "trailkeep/operations/first_file.h"
#include "trailkeep/params/load.h"
#include "trailkeep/target/target.h"

namespace trailkeep::cli {
namespace {

// A file that is cut short or does not load, as for a bad group name, is not left behind.
void save_new_file(const std::string& path, const std::string& text) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored))
    fail(errors::kFileExists, "{} exists; choose another with --output", path);
  try {
    std::ofstream file(path);
    file << text;
    file.close();
    if (!file) fail_on_file("write", path);
    params::load_group(real_files(), path);
  } catch (const Error&) {
    std::filesystem::remove(path, ignored);
    throw;
  }
}

void init_group(operations::FirstFileRequest request) {
  const bool to_stdout = request.file == "-";
  if (request.group.empty())
    request.group =
        request.file.empty() || to_stdout ? "history" : std::filesystem::path(request.file).stem().string();
  if (request.file.empty()) request.file = to_lower(request.group) + ".yaml";
  const std::string text = operations::first_group_file(request);
  if (without_password(request.target_url) != request.target_url)
    log::warn("the password is left out; put it in a file, and name that under password_file");
  if (to_stdout) return write_to_standard_output(text);
  save_new_file(request.file, text);
  fmt::print("Wrote {0}. Read it, and then:\n  trailkeep check {0}\n  trailkeep run {0}\n",
             shell_word(request.file));
}

}  // namespace

void add_init(Command program) {
  const auto request = std::make_shared<operations::FirstFileRequest>();
  program.subcommand("init", "Look at a trail, and write a group file that keeps its history")
      .argument("TRAIL", request->trail,
                "A folder and prefix such as dirdat/tr, one of its files, or its folder")
      .option("--group", "NAME", request->group, "The group's name; by default that of --output, or history")
      .option("--target", "URL", request->target_url, "The target database; by default a SQLite file")
      .option("--defs", "FILE", request->definition_files, "A DEFGEN file, for trails older than 12.2")
      .option("-o,--output", "FILE", request->file,
              "The file to write; by default NAME.yaml, and - prints it")
      .examples(
          "  trailkeep init dirdat/tr\n"
          "  trailkeep init /u01/ogg/dirdat/tr --target postgresql://db/warehouse -o "
          "/etc/trailkeep/orders.yaml")
      .action([request] { init_group(*request); });
}

}  // namespace trailkeep::cli
