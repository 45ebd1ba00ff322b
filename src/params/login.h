#pragma once

#include "draft.h"
#include "tokens.h"

namespace trailkeep::params {

enum class LoginTo { Target, Source };

// Reads a statement of TARGETDB, USERID, PASSWORD and USERIDALIAS clauses, if that comes next. A source has
// SOURCEDB for TARGETDB.
bool read_login(Tokens& tokens, Login& login, LoginTo database);

// An alias names a file, so it is checked.
std::string checked_alias(std::string alias, const Location& place);

}  // namespace trailkeep::params
