#include "confirmation.h"

#include <unistd.h>

#include <iostream>

#include "standard_streams.h"
#include "trailkeep/base/text.h"

namespace trailkeep::cli {

void Confirmation::declare(Command& command) { command.flag("-y,--yes", yes, "Go ahead without asking"); }

void Confirmation::operator()(const std::string& preview) const {
  std::cout << preview << '\n';
  require_output_written();
  if (yes) return;
  if (isatty(STDIN_FILENO) != 1) fail(errors::kNotConfirmed, "nothing was changed; add --yes to go ahead");
  std::cerr << "Go ahead? [y/N] ";
  std::string line;
  std::getline(std::cin, line);
  const std::string answer = to_lower(trim(line));
  if (answer != "y" && answer != "yes") fail(errors::kNotConfirmed, "nothing was changed");
}

}  // namespace trailkeep::cli
