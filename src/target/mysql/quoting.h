#pragma once

#include "trailkeep/base/sql_token.h"

namespace trailkeep::target::mysql {

// Under the sql_mode that our sessions have.
inline constexpr SqlQuoting kQuoting{
    .backslash_escapes = true, .backtick_names = true, .hash_comments = true, .dashes_need_blank = true};

}  // namespace trailkeep::target::mysql
