#include <fmt/format.h>

#include "commands.h"

namespace trailkeep::cli {
namespace {

// Each command is a case, named by its words. Where nothing is offered, the shell completes file names.
constexpr std::string_view kCompletionScript = R"script(# Completion for trailkeep.
_trailkeep_describe() {{
  case $1 in
{}    *) return 1 ;;
  esac
}}

_trailkeep() {{
  local name=trailkeep commands options valued takes_group file i
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  _trailkeep_describe "$name"
  for ((i = 1; i < COMP_CWORD; i++)); do
    _trailkeep_describe "$name ${{COMP_WORDS[i]}}" && name+=" ${{COMP_WORDS[i]}}"
  done
  COMPREPLY=()
  if [[ " $valued " == *" $previous "* ]]; then
    return
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
  elif [[ -n $commands ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
  elif [[ -n $takes_group ]]; then
    for file in "${{TRAILKEEP_CONFIG_DIR:-/etc/trailkeep}}/$word"*.{{yaml,yml,prm}}; do
      [[ -f $file && $word != */* ]] && file=${{file##*/}} && COMPREPLY+=("${{file%.*}}")
    done
  fi
  return 0
}}
complete -o default -F _trailkeep trailkeep
)script";

std::string completion_cases(const Command::Outline& command) {
  std::vector<std::string> options;
  std::vector<std::string> valued;
  bool takes_group = false;
  for (const Command::Outline::Option& option : command.options) {
    takes_group |= option.names.empty() && option.value == "PARAMS";
    options.insert(options.end(), option.names.begin(), option.names.end());
    if (!option.value.empty()) valued.insert(valued.end(), option.names.begin(), option.names.end());
  }
  std::vector<std::string> commands;
  std::string inner_cases;
  for (const Command::Outline& inner : command.commands) {
    commands.push_back(inner.name.substr(command.name.size() + 1));
    inner_cases += completion_cases(inner);
  }
  return fmt::format("    '{}') commands='{}' options='{}' valued='{}' takes_group={} ;;\n{}", command.name,
                     fmt::join(commands, " "), fmt::join(options, " "), fmt::join(valued, " "),
                     takes_group ? "yes" : "''", inner_cases);
}

}  // namespace

void add_completion(Command program) {
  program
      .subcommand("completion", "Print a script that makes bash complete commands, options and group names")
      .examples("  source <(trailkeep completion)")
      .action([program] { fmt::print(kCompletionScript, completion_cases(program.outline())); });
}

}  // namespace trailkeep::cli
