#include "trailkeep/params/load.h"

#include <filesystem>

#include "draft.h"
#include "producer.h"
#include "size_limits.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

bool is_yaml(const std::string& path, std::string_view bytes) {
  const std::string extension = to_lower(std::filesystem::path(path).extension().string());
  if (extension == ".prm") return false;
  return extension == ".yaml" || extension == ".yml" || extension == ".json" ||
         bytes.find("maps:") != std::string_view::npos || bytes.find("prm:") != std::string_view::npos;
}

std::optional<Instant> instant_of(const std::optional<WrittenTime>& written, const ReplicatSpec& group) {
  if (!written) return std::nullopt;
  if (written->time.zone != DateTime::Zone::None || group.time_zone.empty()) return to_instant(written->time);
  const auto placed = TimeZone::find(group.time_zone)->place(written->time);
  if (!placed) {
    refuse(written->location,
           "the clocks of {} skipped this time or showed it twice: add its offset, as in +01:00",
           group.time_zone);
  }
  return to_instant(*placed);
}

template <typename RoleSpec>
std::unique_ptr<GroupSpec> with_common(RoleSpec& spec, const GroupSpec& common) {
  static_cast<GroupSpec&>(spec) = common;
  return std::make_unique<RoleSpec>(std::move(spec));
}

std::unique_ptr<GroupSpec> spec_of_role(Draft& draft) {
  switch (draft.role) {
    case Role::Extract:
      draft.extract.source = draft.group.target;
      return with_common(draft.extract, draft.group);
    case Role::Pump: return with_common(draft.pump, draft.group);
    case Role::Collector: return with_common(draft.collector, draft.group);
    case Role::Replicat: break;
  }
  return std::make_unique<ReplicatSpec>(std::move(draft.group));
}

}  // namespace

std::string text_of_file(std::string_view bytes, const std::string& path, const char* charset) {
  std::string decoded = decode_text_file(bytes, path, charset);
  if (decoded.ends_with('\x1A')) decoded.pop_back();  // the end-of-file mark of DOS
  std::string text;
  text.reserve(decoded.size());
  Location place{path, 1, 0};
  char previous = 0;
  for (const char byte : decoded) {
    if (std::exchange(previous, byte) == '\r' && byte == '\n') continue;
    const bool line_end = byte == '\r' || byte == '\n';
    if ((byte & 0xC0) != 0x80) ++place.column;
    if (static_cast<unsigned char>(byte) < ' ' && !line_end && byte != '\t' && byte != '\f') {
      refuse(place, "a parameter file cannot hold the control character 0x{:02X}; save it as UTF-8 text",
             static_cast<int>(byte));
    }
    text += line_end ? '\n' : byte;
    if (line_end) {
      ++place.line;
      place.column = 0;
    }
  }
  return text;
}

std::string read_parameter_file(FileSystem& files, const std::string& path, const Location* named_at) {
  auto bytes = read_file(files, path, kMaxFileBytes);
  if (bytes) return std::move(*bytes);
  if (named_at != nullptr) refuse(*named_at, "there is no file {}", path);
  fail(errors::kNoSuchGroup, "there is no parameter file {}", path);
}

std::optional<std::string_view> sqlite_path(std::string_view url) {
  constexpr std::string_view kScheme = "sqlite:";
  if (!equal_ignoring_case(url.substr(0, kScheme.size()), kScheme) || url == kScheme ||
      url == "sqlite::memory:")
    return std::nullopt;
  return url.substr(kScheme.size());
}

std::unique_ptr<GroupSpec> load_group(FileSystem& files, const std::string& path,
                                      const Overrides& overrides) {
  Draft draft;
  ReplicatSpec& group = draft.group;
  group.file = path;
  group.arguments = shell_word(path);
  const std::string bytes = read_parameter_file(files, path);
  if (is_yaml(path, bytes)) {
    load_yaml(files, path, bytes, draft);
  } else if (!load_producer_prm(files, path, bytes, draft)) {
    load_prm(files, path, bytes, draft);
  }

  if (!overrides.trail.empty()) group.trail = overrides.trail;
  if (!overrides.state_dir.empty()) group.state_dir = overrides.state_dir;
  if (draft.role != Role::Replicat && !overrides.target_url.empty())
    fail(errors::kUsage, "{} has the role {}, which has no target", path, name_of(draft.role));
  if (overrides.target_url.empty()) {
    resolve_login(files, draft);
  } else {
    group.target.url = overrides.target_url;
  }

  for (MapSpec& map : group.maps) hand_down_exclusions(map);

  group.begin_time = instant_of(draft.begin, group);
  group.end_time = instant_of(draft.end, group);
  if (group.begin_time && group.end_time && *group.end_time < *group.begin_time) {
    refuse(draft.end->location, "the end comes before the beginning");
  }
  return spec_of_role(draft);
}

}  // namespace trailkeep::params
