#include <cstdio>
#include <memory>

#include "commands.h"
#include "trailkeep/params/load.h"

namespace trailkeep::cli {

void add_convert(Command program) {
  struct Arguments {
    std::string file;
    params::Overrides overrides;
  };
  const auto given = std::make_shared<Arguments>();
  program.subcommand("convert", "Print a GoldenGate parameter file as YAML, without its password")
      .argument("FILE.prm", given->file, "A Replicat's parameter file")
      .option("--trail", "PREFIX", given->overrides.trail,
              "The trail's folder and prefix, to write in the YAML")
      .option("--target", "URL", given->overrides.target_url, "The target, in place of the file's login")
      .option("--state-dir", "DIR", given->overrides.state_dir, "The state folder")
      .examples(
          "  trailkeep convert dirprm/rep1.prm --trail dirdat/tr --target postgresql://db/dw > rep1.yaml")
      .action([given] {
        const std::string yaml =
            params::to_yaml(params::load_replicat(real_files(), given->file, given->overrides));
        if (std::fputs(yaml.c_str(), stdout) == EOF || std::fflush(stdout) != 0) {
          fail(errors::kOutputFailed, "cannot write to standard output");
        }
      });
}

}  // namespace trailkeep::cli
