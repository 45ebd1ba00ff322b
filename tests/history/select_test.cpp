// The typed queries on which history and trailkeep's own tables are built.
#include "trailkeep/target/select.h"

#include "fixture/fixture.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::test {
namespace {

using target::Condition;
using target::Field;

constexpr Field kId{"id"};
constexpr Field kWord{"order"};  // a keyword
constexpr Field kSeen{"seen"};
constexpr std::string_view kOddWord = R"(it's a \ ?)";

class TypedSelect : public OnEachEngine {
 protected:
  TypedSelect() {
    table.create_if_missing();
    connection->begin();
    uint64_t id = 0;
    for (const Value& word : {Value::text("a"), Value::text("b"), Value::text(kOddWord), Value::null()}) {
      const Instant seen = noon + std::chrono::microseconds(id++);
      table.insert({target::count_value(id), word, target::instant_value(seen)});
    }
    connection->commit();
  }

  std::string ids(target::Select select) {
    select.fields = {kId};
    select.order = select.order.value_or(kId.rising());
    std::string found;
    for (const OwnedRow& row : select_rows(*connection, name, select)) found += to_text(row[0]);
    return found;
  }
  std::string ids_where(Condition condition) { return ids({.where = std::move(condition)}); }

  const Instant noon = at("2026-03-01 12:00:00");
  std::unique_ptr<target::Target> connection = target::connect({fixture.db.url()});
  const TableName name = connection->own_table("t");
  target::OwnTable table{*connection,
                         {.name = "t",
                          .columns = {target::integer_column("id"), target::text_column("order"),
                                      target::instant_column("seen")}}};
};
RUN_ON_EACH_ENGINE(TypedSelect);

TEST_P(TypedSelect, EachTestSelectsItsRows) {
  EXPECT_EQ(ids_where(Condition::always()), "1234");
  EXPECT_EQ(ids_where(Condition::never()), "");
  EXPECT_EQ(ids_where(kId < 2U || kId > 3U), "14");
  EXPECT_EQ(ids_where(kId.without_index().is_between(2, 3)), "23");
  EXPECT_EQ(ids_where(kWord == Value::text(kOddWord)), "3");
  EXPECT_EQ(ids_where(kWord != Value::text("a")), "23");
  EXPECT_EQ(ids_where(kWord.is_one_of({"a", kOddWord})), "13");
  EXPECT_EQ(ids_where(kWord.is_none_of({"a", kOddWord})), "2");
  EXPECT_EQ(ids_where(kWord.is_null()), "4");
  EXPECT_EQ(ids_where(kWord.is_not_null()), "123");
  EXPECT_EQ(ids_where(kSeen <= noon), "1");
  EXPECT_EQ(ids_where(kSeen > noon + std::chrono::microseconds(1)), "34");
  EXPECT_EQ(ids_where(kSeen.is_miswritten_instant()), "");
}

TEST_P(TypedSelect, ConditionsKeepTheirGrouping) {
  EXPECT_EQ(ids_where((kWord == Value::text("a") || kWord == Value::text("b")) && kId > 1U), "2");
  EXPECT_EQ(ids_where(kWord == Value::text("a") || (kWord == Value::text("b") && kId > 2U)), "1");
  EXPECT_EQ(ids_where(Condition::always() || kId == 1U), "1234");
  EXPECT_EQ(ids_where(Condition::never() && kId == 1U), "");
}

TEST_P(TypedSelect, OrdersLimitsAndCounts) {
  EXPECT_EQ(ids({.order = kId.falling(), .limit = 3}), "432");
  EXPECT_EQ(highest(*connection, name, kId, kWord.is_not_null()), 3);
  EXPECT_EQ(lowest(*connection, name, kId, kId > 4U), std::nullopt);
  const target::Extent extent = extent_of(*connection, name, kId, kId > 1U);
  EXPECT_EQ(std::tuple(extent.row_count, extent.lowest, extent.highest), std::tuple(3U, "2", "4"));
}

TEST_P(TypedSelect, ChangesOnlyTheRowsThatMeetTheCondition) {
  connection->begin();
  EXPECT_EQ(update_rows(*connection, name, {{kWord, Value::text("b")}}, kWord == Value::text("a")), 1);
  EXPECT_EQ(delete_rows(*connection, name, kWord == Value::text("b")), 2);
  connection->commit();
  EXPECT_EQ(ids({}), "34");
}

}  // namespace
}  // namespace trailkeep::test
