#include "dump_output.h"

#include <unistd.h>

#include <cstdio>
#include <sstream>

#include "standard_streams.h"
#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/text.h"

namespace trailkeep::cli {
namespace {

std::string printable_lines(const std::string& text) {
  std::string shown;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) shown += printable(line) + (lines.eof() ? "" : "\n");
  return shown;
}

}  // namespace

void write_to_standard_output(std::string text) { flush_to_standard_output(text); }

void flush_to_standard_output(std::string& text) {
  static const bool is_terminal = isatty(STDOUT_FILENO) == 1;
  if (is_terminal) text = printable_lines(text);
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  text.clear();
  if (!written) fail_on_output();
}

}  // namespace trailkeep::cli
