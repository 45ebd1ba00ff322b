#include "commands.h"

int main(int argc, char** argv) {
  using namespace trailkeep::cli;
  return static_cast<int>(run_command_line(argc, argv, [](Command program) {
    add_run(program);
    add_check(program);
    add_ddl(program);
    add_convert(program);
    add_alter(program);
    add_skip(program);
    add_instantiation(program);
    add_exceptions(program);
    add_dump(program);
    add_defgen(program);
  }));
}
