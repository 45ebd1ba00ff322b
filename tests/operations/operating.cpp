#include "operating.h"

#include <boost/json.hpp>
#include <filesystem>

namespace trailkeep::test {

void map_to_log(Fixture& fixture, const std::string& settings) {
  fixture.db.exec("create table log (id int, a varchar(5))");
  fixture.yaml(settings + "maps:\n  - {source: SHOP.T, target: log, insertallrecords: true}\n");
}

void commit_ids(Fixture& fixture, int first, int last) {
  for (int id = first; id <= last; ++id)
    fixture.commit(static_cast<uint64_t>(id), {insert(kItems, {id, "a"})});
}

void begin_trail_anew(Fixture& fixture, int first, int last) {
  fixture.close_trail();
  std::filesystem::remove_all(fixture.folder / "dirdat");
  for (int id = first; id <= last; ++id) {
    if (id > first) fixture.writer().roll_over();
    commit_ids(fixture, id, id);
  }
}

Lines logged_ids(const Fixture& fixture) { return fixture.rows("select id from log order by id"); }

bool log_has_rows(const Fixture& fixture, int rows) {
  return eventually([&] { return fixture.value_so_far("select count(*) from log") == std::to_string(rows); });
}

bool logs(const Process& process, const std::string& piece) {
  return eventually([&] { return process.err_so_far().find(piece) != std::string::npos; });
}

std::string json_at(const std::string& json, const std::string& pointer) {
  const boost::json::value value = boost::json::parse(json).at_pointer(pointer);
  return value.is_string() ? std::string(value.as_string()) : boost::json::serialize(value);
}

std::string info_at(const Fixture& fixture, const std::string& pointer) {
  return json_at(fixture.call({"info"}, {"--json"}).out, pointer);
}

bool reaches_state(const Fixture& fixture, const std::string& state) {
  return eventually([&] { return info_at(fixture, "/state") == state; });
}

}  // namespace trailkeep::test
