#pragma once

#include "command_line.h"

// Each adds one command, and is defined in the file of that name.
namespace trailkeep::cli {

void add_convert(Command program);
void add_defgen(Command program);
void add_dump(Command program);

}  // namespace trailkeep::cli
