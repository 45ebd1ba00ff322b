#include "trailkeep/apply/images_json.h"

#include "trailkeep/base/log.h"
#include "trailkeep/mapping/images.h"

namespace trailkeep::apply {

std::string images_json(const params::GroupSpec& group, const trail::TableDef& source,
                        const params::MapSpec& map, const trail::Change& change) {
  using Use = trail::RowDecoder::Use;
  std::vector<Use> uses;
  uses.reserve(source.columns.size());
  for (const trail::ColumnDef& column : source.columns)
    uses.push_back(mapping::is_excluded(map, source, column) ? Use::Skip : Use::Value);
  trail::RowDecoder decoder(
      source, std::move(uses),
      {group.source_charset, group.override_source_charset, {BadCharacterPolicy::Action::Escape}});
  Arena arena;
  const auto to_json = [&](const std::optional<trail::Image>& image) -> std::string {
    if (!image) return "null";
    std::vector<Value> row(source.columns.size());
    try {
      decoder.decode(*image, row, arena);
    } catch (const Error& error) {
      log::debug("a discarded image is shown in part: {}", error.what());
    }
    std::string json;
    for (size_t i = 0; i < row.size(); ++i) {
      if (row[i].is_absent()) continue;
      append_json_string(json += json.empty() ? "" : ",", source.columns[i].name);
      append_json(json += ':', row[i]);
    }
    return "{" + json + "}";
  };
  return fmt::format(R"({{"before":{},"after":{}}})", to_json(change.before ? change.before : change.old_key),
                     to_json(change.after));
}

}  // namespace trailkeep::apply
