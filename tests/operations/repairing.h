#pragma once

#include <filesystem>

#include "operating.h"
#include "trailkeep/base/text.h"

namespace trailkeep::test {

// Types the command on the message's line that has `label` at a terminal, and then `answer`.
inline Outcome type_command(const Outcome& abend, const std::string& label,
                            const std::string& answer = "y\n") {
  const size_t line = abend.err.rfind(label);
  if (line == std::string::npos) return {-1, "", "no such line in: " + abend.err};
  const size_t start = abend.err.find("trailkeep ", line);
  const std::string command = abend.err.substr(start, abend.err.find('\n', start) - start);
  return run({"sh", "-c", R"(printf %s "$0" | PATH=$2:$PATH script -qec "$1" /dev/null)", answer, command,
              folder_of(program_path("trailkeep"))});
}

inline std::string last_line(const Outcome& outcome) {
  const std::string_view text = trim(outcome.err);
  return std::string(text.substr(text.rfind('\n') + 1));
}

inline uint64_t trail_size(const Fixture& fixture, uint32_t seqno = 0) {
  return std::filesystem::file_size(fixture.trail_file(seqno));
}

inline Outcome alter_to(const Fixture& fixture, uint32_t seqno, uint64_t rba) {
  return fixture.call({"alter"},
                      {"--extseqno", std::to_string(seqno), "--extrba", std::to_string(rba), "--yes"});
}

}  // namespace trailkeep::test
