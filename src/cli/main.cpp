#include "commands.h"

int main(int argc, char** argv) {
  using namespace trailkeep::cli;
  return static_cast<int>(run_command_line(argc, argv, [](Command program) {
    add_convert(program);
    add_dump(program);
    add_defgen(program);
  }));
}
