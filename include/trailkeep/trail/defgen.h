#pragma once

#include <span>
#include <string>
#include <vector>

#include "trailkeep/base/files.h"
#include "trailkeep/trail/table_def.h"

namespace trailkeep::trail {

// Reads a DEFGEN definitions file. Throws Error(Config) with the line.
std::vector<TableDef> load_definitions(FileSystem& files, const std::string& path);

// The same from UTF-8 text; `origin` names it in errors.
std::vector<TableDef> parse_definitions(std::string_view text, std::string_view origin);

// The text of a definitions file that load_definitions reads back.
std::string format_definitions(std::span<const TableDef> tables);

}  // namespace trailkeep::trail
