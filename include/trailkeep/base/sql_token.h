#pragma once

#include <cstddef>
#include <string_view>

namespace trailkeep {

// What a database adds to standard SQL's quotes and comments.
struct SqlQuoting {
  bool dollar_strings = false;     // $tag$...$tag$
  bool escape_strings = false;     // E'...', in which a backslash escapes
  bool backslash_escapes = false;  // in every '...' and "..."
  bool backtick_names = false;     // `name`
  bool bracket_names = false;      // [name]
  bool nested_comments = false;
  bool hash_comments = false;
  bool dashes_need_blank = false;  // so that `1--2` is a subtraction
};

// For a statement whose database is not known: each quote that means nothing else to the others.
inline constexpr SqlQuoting kAnyQuoting{
    .dollar_strings = true, .escape_strings = true, .backtick_names = true};

// The length of the literal, quoted name, comment or word that `sql` starts with, and otherwise 1. One that
// is not closed runs to the end. `sql` must not be empty.
size_t sql_token_length(std::string_view sql, const SqlQuoting& quoting);

}  // namespace trailkeep
