#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trailkeep/trail/change.h"

namespace trailkeep::trail {

// The first record of a trail file.
struct FileHeader {
  std::string bytes;
  // From the creation time, sequence number and URI: the fields that a writer never updates.
  std::string identity;
  std::optional<uint32_t> seqno;  // none in a stand-alone extract file
  std::optional<uint64_t> final_size;
  int32_t database_charset = kUnknownCharset;
  int32_t national_charset = 1;
  std::string time_zone;
  // The fields that are set, by their @GETENV('GGFILEHEADER', …) names. Times are UTC.
  std::vector<std::pair<std::string_view, std::string>> fields;

  // Whatever the case of `name`.
  std::optional<std::string> field(std::string_view name) const;
};

// Every name that a header's field can have.
std::vector<std::string_view> header_field_names();

}  // namespace trailkeep::trail
