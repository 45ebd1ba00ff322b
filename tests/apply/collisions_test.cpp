#include "apply/forwarding_target.h"
#include "apply/in_process.h"

namespace trailkeep::test {
namespace {

struct Calls {
  int rollbacks = 0;
  int single_writes = 0;
};

class CountingTarget final : public ForwardingTarget {
 public:
  CountingTarget(std::unique_ptr<Target> wrapped, Calls& calls)
      : ForwardingTarget(std::move(wrapped)), calls_(calls) {}

  void rollback() override {
    ++calls_.rollbacks;
    real().rollback();
  }
  bool write(const RowWrite& row) override {
    calls_.single_writes += row.table->name.name == "t" ? 1 : 0;
    return real().write(row);
  }

 private:
  Calls& calls_;
};

class Collisions : public OnEachEngine {
 protected:
  static constexpr int kRows = 1500;
  static constexpr int kFaults = 15;

  // Among sound inserts, in turn: a duplicate, an update of a missing row, and a delete of one.
  Calls apply_faults(const std::string& key, const std::string& settings) {
    fixture.db.exec("create table t (id int, part varchar(5), word varchar(9), primary key (" + key + "))");
    fixture.prm(settings + "\nMAP S.T, TARGET t, KEYCOLS (" + key + ");");
    const trail::TableDef t = keyed_table("S.T", {"PART", "WORD"});
    for (int id = 1; id <= kRows; ++id) {
      std::vector<Edit> edits = {insert(t, {id, "p", "first"})};
      if (id % 300 == 100) edits.push_back(insert(t, {id - 50, "p", "second"}));
      if (id % 300 == 200) edits.push_back(update(t, {-id, "p", "changed"}));
      if (id % 300 == 0) edits.push_back(erase(t, {-id, "p", kAbsent}));
      fixture.commit(static_cast<uint64_t>(id), edits);
    }
    Calls calls;
    const params::ReplicatSpec group = load_group(fixture);
    apply::Applier applier(group,
                           {.connect =
                                [&](const target::Login& login) {
                                  return std::make_unique<CountingTarget>(target::connect(login), calls);
                                }},
                           {});
    EXPECT_EQ(apply_all(applier), "");
    return calls;
  }

  Lines words() const { return fixture.rows("select word, count(*) from t group by word order by word"); }
};
RUN_ON_EACH_ENGINE(Collisions);

TEST_P(Collisions, CostOneRollbackAndAreTheOnlyRowsWrittenSingly) {
  const Calls calls = apply_faults("id", "REPERROR (DEFAULT, DISCARD)");
  EXPECT_EQ(calls.rollbacks, 1);
  EXPECT_EQ(calls.single_writes, kFaults);
  EXPECT_EQ(words(), Lines{"first|1500"});
  EXPECT_EQ(fixture.rows("select error_number, count(*) from " + fixture.own_table("exceptions") +
                         " group by 1 order by 1"),
            (Lines{"1|5", "1403|10"}));
}

TEST_P(Collisions, AreForeseenOnAKeyOfSeveralColumns) {
  EXPECT_EQ(apply_faults("id, part", "HANDLECOLLISIONS").rollbacks, 1);
  EXPECT_EQ(words(), (Lines{"first|1495", "second|5"}));
}

}  // namespace
}  // namespace trailkeep::test
