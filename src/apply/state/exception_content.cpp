#include "trailkeep/apply/exception_content.h"

#include "trailkeep/base/log.h"
#include "trailkeep/mapping/images.h"

namespace trailkeep::apply {
namespace {

// As much as can be read of a change that failed: bad characters are escaped, and an image ends at its first
// bad value.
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

}  // namespace

ExceptionContent::LeftOut ExceptionContent::left_out(const params::MapSpec& map,
                                                     const trail::TableDef& source,
                                                     const mapping::Plan::Input& input) {
  if (source.columns.empty() || input.change.kind == trail::Change::Kind::Unsupported) {
    const bool leaves_values_out = map.where || !map.filters.empty() || !map.exclude_columns.empty();
    return leaves_values_out ? LeftOut::OneVersion : LeftOut::Nothing;
  }
  return probes_.try_emplace({&map, input.change.table}, environment_, map, source)
      .first->second.filters.left_out(input.change, input.transaction);
}

void ExceptionContent::fill(Exception& exception, const params::MapSpec& map, const trail::TableDef& source,
                            const mapping::Plan::Input& input) {
  if (left_out(map, source, input) == LeftOut::Nothing) {
    exception.images = images_json(*environment_.group, source, map, input.change);
    exception.excerpt = reader_.excerpt(mapping::excluded_columns(map, source));
  }
  if (exception.excerpt.empty())
    exception.message +=
        "; it cannot be retried, since its record has values that the map leaves out, and is not kept";
}

}  // namespace trailkeep::apply
