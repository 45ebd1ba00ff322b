#include "trailkeep/operations/first_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "trailkeep/apply/services.h"
#include "trailkeep/base/text.h"
#include "trailkeep/base/url.h"
#include "trailkeep/operations/wording.h"
#include "trailkeep/params/load.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::operations {
namespace {

namespace fs = std::filesystem;

// Tables by name, under the parts that stand before their own.
using Schemas = std::map<std::vector<std::string>, std::map<std::string, trail::TableDef>>;

std::string yaml_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

std::string absolute_path(const std::string& path) { return fs::absolute(path).lexically_normal(); }

std::optional<std::string> prefix_of_file(std::string path) {
  if (path.ends_with(".gz")) path.resize(path.size() - 3);
  const size_t digits = path.size() - (path.find_last_not_of("0123456789") + 1);
  if (digits < 6) return std::nullopt;
  return path.substr(0, path.size() - (digits >= 9 ? 9 : 6));
}

std::string trail_prefix(const std::string& given) {
  std::error_code ignored;
  if (fs::is_regular_file(given, ignored)) return prefix_of_file(given).value_or(given);
  if (!fs::is_directory(given, ignored)) return given;
  std::set<std::string> prefixes;
  for (const std::string& name : real_files().list(given).value_or(std::vector<std::string>())) {
    if (const auto prefix = prefix_of_file(join_path(given, name))) prefixes.insert(*prefix);
  }
  if (prefixes.size() > 1)
    fail(errors::kUsage, "{} has several trails; name one of {}", given, fmt::join(prefixes, ", "));
  if (prefixes.empty()) fail(errors::kTrailMissing, "{} has no trail file", given);
  return *prefixes.begin();
}

// The files between them would take long and add little: a wildcard takes their tables too.
Schemas schemas_in(const trail::ReaderOptions& options) {
  const std::vector<trail::ListedFile> files = trail::list_trail(real_files(), options.trail);
  if (files.empty()) fail(errors::kTrailMissing, "there is no trail file with the prefix {}", options.trail);
  Schemas schemas;
  for (const std::string& path : std::set{files.front().path, files.back().path}) {
    trail::Browser browser(real_files(),
                           {.trails = {path}, .definitions = options.definitions, .follow = true});
    std::set<const trail::TableDef*> seen;
    while (const trail::Browser::Item* item = browser.next()) {
      const trail::TableDef* table = item->described_table();
      if (table == nullptr || !seen.insert(table).second) continue;
      if (table->columns.empty())
        fail(errors::kNoDefinition, "the trail does not describe {}; give a DEFGEN file with --defs",
             table->name);
      std::vector<std::string> parts = trail::name_parts(*table);
      const std::string name = parts.back();
      parts.pop_back();
      schemas[parts][name] = *table;
    }
  }
  return schemas;
}

std::vector<std::string> unsupported_columns(const trail::TableDef& table) {
  std::vector<std::string> names;
  for (const trail::ColumnDef& column : table.columns) {
    if (trail::type_of(column).family == ColumnType::Family::Other) names.push_back(yaml_string(column.name));
  }
  return names;
}

std::string pattern_of(std::vector<std::string> parts, const std::string& last) {
  parts.push_back(last);
  params::NamePattern pattern;
  for (const std::string& part : parts) {
    const bool is_plain = std::ranges::all_of(part, [](unsigned char byte) {
      return std::isalnum(byte) != 0 || byte == '_' || byte == '*' || byte == '$' || byte == '#';
    });
    pattern.parts.push_back({part, !is_plain});
  }
  return yaml_string(pattern.text());
}

std::string maps_for(const Schemas::value_type& schema, bool is_only_schema, bool target_has_schemas) {
  const auto& [parts, tables] = schema;
  const std::string stem = to_lower(fmt::format("{}", fmt::join(parts, "_")));
  const std::string history = target_has_schemas
                                  ? pattern_of({stem.empty() ? "history" : stem + "_history"}, "*")
                                  : pattern_of({}, is_only_schema || stem.empty() ? "*" : stem + "_*");
  std::string text;
  std::string one_by_one;
  bool leaves_columns_out = false;
  for (const auto& [name, table] : tables) {
    text += fmt::format("  # {}: {}\n", printable(table.name), count_of(table.columns.size(), "column"));
    one_by_one += fmt::format("  - source: {}\n    history: {}\n", pattern_of(parts, name), history);
    if (const std::vector<std::string> left_out = unsupported_columns(table); !left_out.empty()) {
      leaves_columns_out = true;
      one_by_one += fmt::format("    exclude_columns: [{}]  # NOT KEPT: their types are not supported\n",
                                fmt::join(left_out, ", "));
    }
  }
  if (leaves_columns_out)
    return text + "  # Each is named, so add any other table of this schema.\n" + one_by_one;
  return text + fmt::format("  - source: {}\n    history: {}\n", pattern_of(parts, "*"), history);
}

std::string target_for(const FirstFileRequest& request) {
  constexpr std::string_view kSqlite = "sqlite:";
  const std::string& url = request.target_url;
  if (url.starts_with(kSqlite)) return std::string(kSqlite) + absolute_path(url.substr(kSqlite.size()));
  if (!url.empty()) return without_password(url);
  const bool installed = folder_of(absolute_path(request.file)) == params::kSystemConfigDir;
  return fmt::format("{}{}{}.db", kSqlite, installed ? "/var/lib/trailkeep/" : "", request.group);
}

}  // namespace

std::string first_group_file(const FirstFileRequest& request) {
  params::ReplicatSpec group;
  group.trail = trail_prefix(request.trail);
  group.source.definition_files = request.definition_files;
  const Schemas schemas = schemas_in(apply::reader_options_for(group, real_files()));
  if (schemas.empty()) fail(errors::kNothingDescribed, "the trail {} names no table yet", group.trail);

  const std::string target = target_for(request);
  std::string text = fmt::format(R"(# Paths start at this file's folder.
group: {}

# The trail's folder and prefix.
trail: {}

# postgresql://user@host/db, mysql://user@host/db or sqlite:PATH. Keep the password out of this file.
target: {}
# password_file: {}.password
)",
                                 yaml_string(request.group), yaml_string(absolute_path(group.trail)),
                                 yaml_string(target), printable(request.group));
  if (!request.definition_files.empty()) text += "\nsourcedefs:\n";
  for (const std::string& path : request.definition_files)
    text += "  - " + yaml_string(absolute_path(path)) + "\n";
  text += R"(
# Metrics and a status page at http://127.0.0.1:9465/
# monitor: 9465

# Removes trail files once they have been applied.
# purge: {keep: 3 days}

# `history` keeps every change, in tables that trailkeep creates and evolves. With `target` in its place a map
# keeps a replica, and `trailkeep ddl` prints the tables to create.
maps:
)";
  for (const auto& schema : schemas)
    text += maps_for(schema, schemas.size() == 1, target.starts_with("postgres"));
  return text;
}

}  // namespace trailkeep::operations
