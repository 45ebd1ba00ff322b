#pragma once

// This has SQLite's own header, in a namespace.
#include <soci/sqlite3/soci-sqlite3.h>

namespace trailkeep::target::sqlite {

using namespace sqlite_api;

}  // namespace trailkeep::target::sqlite
