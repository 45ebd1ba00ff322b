#include "dump_output.h"

#include <cstdio>

#include "trailkeep/base/descriptor.h"

namespace trailkeep::cli {

void flush_to_standard_output(std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  text.clear();
  if (!written) fail_on_file("write", "the output");
}

}  // namespace trailkeep::cli
