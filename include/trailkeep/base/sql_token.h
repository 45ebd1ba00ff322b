#pragma once

#include <cstddef>
#include <string_view>

namespace trailkeep {

// Whose rules for quotes and comments hold. Unknown is for a statement whose database is not known yet: it
// takes each quote that means nothing else to the others.
enum class SqlSyntax { PostgreSql, Sqlite, MySql, Unknown };

// The length of the literal, quoted name, comment or word that `sql` starts with, and otherwise 1. One that
// is not closed runs to the end. `sql` must not be empty.
size_t sql_token_length(std::string_view sql, SqlSyntax syntax);

}  // namespace trailkeep
