#pragma once

#include "connection.h"
#include "trailkeep/trail/writer.h"

namespace trailkeep::capture {

// What a token may tell of its change.
struct Occasion {
  std::string csn;
  std::string transaction_id;
  Instant commit_time;
};

// A table's `tokens`: each a constant or a @GETENV.
class UserTokens {
 public:
  UserTokens() = default;
  // Throws Error(Config) for any other expression.
  UserTokens(const params::TableSelection& selection, const params::ExtractSpec& group,
             const Connection& source);

  void add_to(trail::NewChange& change, const Occasion& occasion) const;

 private:
  enum class Meaning { Constant, Csn, TransactionId, CommitTime, Table, Operation };
  struct Token {
    std::string name;
    Meaning meaning;
    std::string constant;
  };

  std::vector<Token> tokens_;
};

}  // namespace trailkeep::capture
