#pragma once

#include <optional>
#include <string>
#include <string_view>

// Names in a definitions file. One that a line cannot hold is written as in SQL: U&"a\000Ab".
namespace trailkeep::trail {

// A name that takes the rest of its line, quotes and all.
std::string spell_line_name(std::string_view name);
std::optional<std::string> read_line_name(std::string_view text);

// A name that is the first word of its line, in quotes if need be. Reading takes it off `line`.
std::string spell_column_name(std::string_view name);
std::optional<std::string> take_column_name(std::string_view& line);

}  // namespace trailkeep::trail
