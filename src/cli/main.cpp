#include "commands.h"

int main(int argc, char** argv) {
  using namespace trailkeep::cli;
  return static_cast<int>(run_command_line(argc, argv, []([[maybe_unused]] Command program) {
  }));
}
