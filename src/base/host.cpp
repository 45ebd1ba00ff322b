#include "trailkeep/base/host.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <vector>

namespace trailkeep {

std::string this_host() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  return gethostname(name.data(), name.size()) == 0 ? name.data() : "";
}

std::string this_user() {
  constexpr size_t kLargestEntryBytes = 16384;
  std::vector<char> buffer(kLargestEntryBytes);
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : "";
}

}  // namespace trailkeep
