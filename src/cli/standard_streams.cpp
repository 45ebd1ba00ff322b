#include "standard_streams.h"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "trailkeep/base/descriptor.h"
#include "trailkeep/base/error.h"

namespace trailkeep::cli {

void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

void fail_on_output() {
  fail(errors::kOutputFailed, "cannot write the output: {}", std::generic_category().message(errno));
}

// std::cout writes through stdout.
void require_output_written() {
  if (std::fflush(stdout) != 0) fail_on_output();
  if (std::ferror(stdout) != 0) fail(errors::kOutputFailed, "cannot write the output");
  // A network file system may report a failed write only when the file is closed.
  if (const int copy = dup(STDOUT_FILENO); copy >= 0 && close(copy) != 0) fail_on_output();
}

}  // namespace trailkeep::cli
