#pragma once

#include "fixture/fixture.h"

namespace trailkeep::test {

// A replica t of SHOP.T, on each database.
class ReplicaFixture : public OnEachEngine {
 protected:
  void create_and_map(const std::string& toggles = "", const std::string& key = "primary key",
                      const std::string& options = "") {
    fixture.db.exec("create table t (id int " + key + ", a varchar(20), b varchar(20))");
    fixture.prm(toggles + "\nMAP SHOP.T, TARGET t" + options + ";");
  }
  Edit move(int from, int to) const {
    return update(t, {from, kAbsent, kAbsent}, {to, kAbsent, kAbsent}, Layout::KeyUpdate);
  }
  Lines table() const { return fixture.rows("select id, a, b from t order by id, a"); }

  const trail::TableDef t = keyed_table("SHOP.T", {"A", "B"});
};

}  // namespace trailkeep::test
