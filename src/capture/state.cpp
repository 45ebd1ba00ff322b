#include "state.h"

#include <boost/json.hpp>

#include "trailkeep/base/files.h"

namespace trailkeep::capture {
namespace {

namespace json = boost::json;

constexpr int kStateFormat = 1;
constexpr size_t kLargestStateFile = size_t{64} << 20;

std::string string_at(const json::value& object, const char* key) {
  return std::string(object.at(key).as_string());
}

}  // namespace

std::string state_path(const params::GroupSpec& group) {
  return join_path(group.state_dir, group.name + ".extract");
}

std::optional<State> read_state(const params::GroupSpec& group) {
  const std::optional<std::string> text = read_file(real_files(), state_path(group), kLargestStateFile);
  if (!text) return std::nullopt;
  try {
    const json::value root = json::parse(*text);
    if (root.at("format") != kStateFormat) throw std::invalid_argument("format");
    State state{.lsn = parse_lsn(string_at(root, "lsn")), .selection = string_at(root, "selection")};
    if (root.as_object().contains("seqno"))
      state.position = {root.at("seqno").to_number<uint32_t>(), root.at("rba").to_number<uint64_t>()};
    for (const json::value& table : root.at("tables").as_array())
      state.tables[table.at("oid").to_number<TableId>()] = {string_at(table, "schema"),
                                                            string_at(table, "name")};
    for (const json::value& terms : root.at("terms").as_array())
      state.terms[terms.at("oid").to_number<TableId>()] = {string_at(terms, "membership"),
                                                           string_at(terms, "key")};
    state.has_unknown_past = root.at("unknown_past").as_bool();
    for (const json::value& name : root.at("seen").as_array()) state.seen.emplace(name.as_string());
    return state;
  } catch (const std::exception&) {
    fail(ExitCode::Data, "{} is damaged, or a later trailkeep wrote it", state_path(group));
  }
}

void write_state(const params::GroupSpec& group, const State& state) {
  json::array tables;
  for (const auto& [id, name] : state.tables)
    tables.push_back(json::object{{"oid", id}, {"schema", name.schema}, {"name", name.name}});
  json::object root{{"format", kStateFormat}, {"lsn", lsn_text(state.lsn)}, {"selection", state.selection}};
  if (state.position) {
    root["seqno"] = state.position->seqno;
    root["rba"] = state.position->rba;
  }
  root["tables"] = std::move(tables);
  json::array all_terms;
  for (const auto& [id, terms] : state.terms)
    all_terms.push_back(json::object{{"oid", id}, {"membership", terms.membership}, {"key", terms.key}});
  root["terms"] = std::move(all_terms);
  root["unknown_past"] = state.has_unknown_past;
  root["seen"] = json::array(state.seen.begin(), state.seen.end());
  real_files().make_folders(group.state_dir);
  real_files().replace_durably(state_path(group), json::serialize(root) + "\n");
}

}  // namespace trailkeep::capture
