#pragma once

// This has SQLite's own header, in a namespace.
#include <soci/sqlite3/soci-sqlite3.h>

#include <memory>

namespace trailkeep::target::sqlite {

using namespace sqlite_api;

struct Finalize {
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};
using NativeStatement = std::unique_ptr<sqlite3_stmt, Finalize>;

}  // namespace trailkeep::target::sqlite
