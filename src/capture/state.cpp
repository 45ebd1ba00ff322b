#include "state.h"

#include <boost/json.hpp>

#include "trailkeep/base/files.h"

namespace trailkeep::capture {
namespace {

namespace json = boost::json;

constexpr int kStateFormat = 2;
constexpr size_t kLargestStateFile = size_t{64} << 20;

std::string string_at(const json::value& object, const char* key) {
  return std::string(object.at(key).as_string());
}

// The state has one for each column, and is written every second, so it is kept short.
json::object json_of(const Shape& shape) {
  json::array columns;
  for (const auto& [name, column] : shape.columns)
    columns.push_back(json::array{name, column.number, column.version, column.type, column.has_fill});
  json::array parts;
  for (const auto& [id, part] : shape.parts)
    parts.push_back(json::array{id, part.storage, part.link, part.is_adopted});
  return {{"columns", std::move(columns)}, {"parts", std::move(parts)}};
}

Shape shape_in(const json::value& object) {
  const auto text = [](const json::value& value) { return std::string(value.as_string()); };
  Shape shape;
  for (const json::value& column : object.at("columns").as_array()) {
    shape.columns[text(column.at(0))] = {column.at(1).to_number<int>(), text(column.at(2)),
                                         text(column.at(3)), column.at(4).as_bool()};
  }
  for (const json::value& part : object.at("parts").as_array())
    shape.parts[part.at(0).to_number<TableId>()] = {text(part.at(1)), text(part.at(2)), part.at(3).as_bool()};
  return shape;
}

// What format 1 lacks.
void read_additions(const json::value& root, State& state) {
  state.exclusions = json::value_to<Exclusions::Matches>(root.at("exclusions"));
  const json::value& commit = root.at("last_commit");
  if (commit.is_null()) return;
  state.last_commit = {parse_lsn(string_at(commit, "csn")), string_at(commit, "id"),
                       Instant(std::chrono::microseconds(commit.at("time").to_number<int64_t>()))};
}

json::value json_of(const std::optional<Commit>& commit) {
  if (!commit) return nullptr;
  return json::object{{"csn", lsn_text(commit->csn)},
                      {"id", commit->transaction_id},
                      {"time", commit->time.time_since_epoch().count()}};
}

}  // namespace

std::string state_path(const params::ExtractSpec& group) {
  return join_path(group.state_dir, group.name + ".extract");
}

std::optional<State> read_state(const params::ExtractSpec& group) {
  const std::optional<std::string> text = read_file(real_files(), state_path(group), kLargestStateFile);
  if (!text) return std::nullopt;
  try {
    // The labels of a database with no encoding may be any bytes.
    const json::value root = json::parse(*text, {}, {.allow_invalid_utf8 = true});
    if (root.at("format").to_number<int>() > kStateFormat)
      fail(errors::kLaterFormat, "{} has a later format; use a later trailkeep", state_path(group));
    if (root.at("format").to_number<int>() < 1) throw std::invalid_argument("format");
    State state{.lsn = parse_lsn(string_at(root, "lsn")), .selection = string_at(root, "selection")};
    if (root.as_object().contains("seqno"))
      state.position = {root.at("seqno").to_number<uint32_t>(), root.at("rba").to_number<uint64_t>()};
    state.sound = {parse_lsn(string_at(root, "sound_lsn")),
                   Instant(std::chrono::microseconds(root.at("sound_time").to_number<int64_t>()))};
    for (const json::value& table : root.at("tables").as_array()) {
      const auto id = table.at("oid").to_number<TableId>();
      state.terms[id] = {string_at(table, "membership"), string_at(table, "key")};
      state.shapes[id] = shape_in(table);
      if (!table.as_object().contains("name")) continue;
      state.tables[id] = {string_at(table, "schema"), string_at(table, "name")};
      if (table.as_object().contains("gap")) state.gaps[id] = string_at(table, "gap");
    }
    for (const json::value& name : root.at("to_reload").as_array())
      state.to_reload.insert({string_at(name, "schema"), string_at(name, "name")});
    state.timeline = string_at(root, "timeline");
    if (root.at("format") != 1) read_additions(root, state);
    return state;
  } catch (const Error&) {
    throw;
  } catch (const std::exception&) {
    fail(errors::kStateDamaged, "{} is damaged", state_path(group));
  }
}

void write_state(const params::ExtractSpec& group, const State& state) {
  json::array tables;
  for (const auto& [id, terms] : state.terms) {
    json::object table = json_of(state.shapes.at(id));
    table.insert({{"oid", id}, {"membership", terms.membership}, {"key", terms.key}});
    if (const auto name = state.tables.find(id); name != state.tables.end())
      table.insert({{"schema", name->second.schema}, {"name", name->second.name}});
    if (state.gaps.contains(id)) table["gap"] = state.gaps.at(id);
    tables.push_back(std::move(table));
  }
  json::object root{{"format", kStateFormat}, {"lsn", lsn_text(state.lsn)}, {"selection", state.selection}};
  if (state.position) {
    root["seqno"] = state.position->seqno;
    root["rba"] = state.position->rba;
  }
  root["timeline"] = state.timeline;
  root["sound_lsn"] = lsn_text(state.sound.lsn);
  root["sound_time"] = state.sound.time.time_since_epoch().count();
  root["exclusions"] = json::value_from(state.exclusions);
  root["last_commit"] = json_of(state.last_commit);
  root["tables"] = std::move(tables);
  json::array& to_reload = root["to_reload"].emplace_array();
  for (const TableName& name : state.to_reload)
    to_reload.push_back(json::object{{"schema", name.schema}, {"name", name.name}});
  real_files().make_folders(group.state_dir);
  real_files().replace_durably(state_path(group), json::serialize(root) + "\n");
}

}  // namespace trailkeep::capture
