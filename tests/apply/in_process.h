#pragma once

#include <string>

#include "site/site.h"
#include "trailkeep/apply/applier.h"
#include "trailkeep/base/log.h"
#include "trailkeep/params/load.h"

namespace trailkeep::test {

inline params::GroupSpec load_group(const Site& site) {
  log::set_level(log::Level::Error);
  return params::load_group(real_files(), site.group_file(),
                            {site.trail_prefix(), site.db.url(), site.folder / "state"});
}

// Steps to the end of the trail, through temporary failures. Returns the error that stopped the group, if
// any.
inline std::string apply_all(apply::Applier& applier) {
  for (int failures = 0;;) {
    try {
      if (applier.step().kind != apply::Step::Kind::Busy) return "";
    } catch (const Error& error) {
      if (!error.is_temporary() || ++failures > 2000) return error.what();
    }
  }
}

}  // namespace trailkeep::test
