#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "support/scratch.h"

struct sqlite3;
struct sqlite3_stmt;

namespace trailkeep::test {

// A new database, and a look at it that owes nothing to the product. It keeps its connection and statements,
// as it is read after every commit.
class SqliteFile {
 public:
  explicit SqliteFile(const char* schema);

  std::string url() const { return "sqlite:" + folder_ / "target.db"; }
  // Each as `a|b|NULL`; none if the table does not exist.
  std::vector<std::string> rows(const std::string& sql);

  void keep_copy();
  // No transaction may be open.
  void go_back_to_copy();

 private:
  struct Release {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };
  using Connection = std::unique_ptr<sqlite3, Release>;

  static Connection open(const std::string& path);

  Scratch folder_;
  Connection connection_;
  Connection copy_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Release>> statements_;
};

}  // namespace trailkeep::test
