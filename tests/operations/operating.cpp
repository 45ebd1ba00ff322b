#include "operating.h"

#include <boost/json.hpp>
#include <filesystem>

namespace trailkeep::test {

void map_to_log(Site& site, const std::string& settings) {
  site.db.exec("create table log (id int, a varchar(5))");
  site.yaml(settings + "maps:\n  - {source: SHOP.T, target: log, insertallrecords: true}\n");
}

void commit_ids(Site& site, int first, int last) {
  for (int id = first; id <= last; ++id) site.commit(static_cast<uint64_t>(id), {insert(kItems, {id, "a"})});
}

void begin_trail_anew(Site& site, int first, int last) {
  site.close_trail();
  std::filesystem::remove_all(site.folder / "dirdat");
  for (int id = first; id <= last; ++id) {
    if (id > first) site.writer().roll_over();
    commit_ids(site, id, id);
  }
}

Lines logged_ids(const Site& site) { return site.rows("select id from log order by id"); }

bool log_has_rows(const Site& site, int rows) {
  return eventually([&] { return site.value_so_far("select count(*) from log") == std::to_string(rows); });
}

bool logs(const Process& process, const std::string& piece) {
  return eventually([&] { return process.err_so_far().find(piece) != std::string::npos; });
}

std::string json_at(const std::string& json, const std::string& pointer) {
  const boost::json::value value = boost::json::parse(json).at_pointer(pointer);
  return value.is_string() ? std::string(value.as_string()) : boost::json::serialize(value);
}

std::string info_at(const Site& site, const std::string& pointer) {
  return json_at(site.call({"info"}, {"--json"}).out, pointer);
}

bool reaches_state(const Site& site, const std::string& state) {
  return eventually([&] { return info_at(site, "/state") == state; });
}

}  // namespace trailkeep::test
