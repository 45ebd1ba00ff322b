// A filter takes the rows that the same condition takes at a PostgreSQL source.

#include "capture/source_fixture.h"

namespace trailkeep::test {
namespace {

class PostgresFilters : public Capture {
 protected:
  void SetUp() override {
    configure();
    source.exec(R"(
      CREATE TYPE level AS ENUM ('low', 'high');
      CREATE TABLE t (id int PRIMARY KEY, d date, s timestamp, z timestamptz, h time, b boolean, u uuid, m money,
                      n numeric, f float8, v text, c char(4), e level, o oid, x bit(4), i interval, r real);
      INSERT INTO t VALUES
        (1, '10000-01-01', '10000-01-01', '10000-01-01 00:00+00', '24:00', true,
         'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 1234.5, 'NaN', 'Infinity', 'a ', 'a', 'low', 10, '0101', '1 day'),
        (2, '3000-01-01 BC', '3000-01-01 BC', '3000-01-01 00:00+00 BC', '00:00', false,
         '00eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', -9, 1.50, '-Infinity', 'a', 'ab', 'high', 9, '0010', '24:00'),
        (3, 'infinity', 'infinity', 'infinity', '12:00:00.5', NULL, NULL, 99, -1e30, 0.1, '', '', NULL, 4294967295, NULL, NULL),
        (4, '-infinity', '-infinity', '-infinity', NULL, true, NULL, NULL, NULL, 'NaN', NULL, NULL, 'low', NULL, '1111', NULL),
        (5, '2025-01-01', '2025-01-01 00:00:01', '2024-12-31 23:30+00', '12:00', false, NULL, 0, 0, 0, 'b', 'a', 'low', 0, '0000', NULL);
      UPDATE t SET r = (ARRAY['0.1', '16777216', '0.1', 'NaN', '-0'])[id]::real
    )");
    ASSERT_THAT(extract(), succeeds());
  }

  // Each condition as ours, and as the source's if that differs.
  void expect_as_source(const std::vector<std::pair<std::string, std::string>>& conditions,
                        const std::string& group = "", const std::string& session = "") {
    std::string maps = group + "maps:\n";
    for (size_t i = 0; i < conditions.size(); ++i) {
      fixture.db.exec(fmt::format("CREATE TABLE r{} (id int PRIMARY KEY)", i));
      maps += fmt::format("  - {{source: public.t, target: r{}, where: \"{}\"}}\n", i, conditions[i].first);
    }
    fixture.yaml(maps);
    ASSERT_THAT(fixture.run(), succeeds());
    for (size_t i = 0; i < conditions.size(); ++i) {
      const auto& [ours, theirs] = conditions[i];
      EXPECT_EQ(fixture.rows(fmt::format("SELECT id FROM r{} ORDER BY id", i)),
                source.rows(fmt::format("{}SELECT id FROM t WHERE {} ORDER BY id", session,
                                        theirs.empty() ? ours : theirs)))
          << ours;
    }
  }
};

TEST_F(PostgresFilters, CompareByType) {
  std::vector<std::pair<std::string, std::string>> conditions = {
      {"m > 100", "m > 100::money"},
      {"m * 2 = -18", "m = (-9)::money"},
      {"x = 5", "x = '0101'"},
      {"@VALONEOF(b, 'f')", "NOT b"},
      {"@CASE(u, 'A0EEBC999C0B4EF8BB6D6BB9BD380A11', 1, 0)", "id = 1"},
      {"@IF(id > 1, d, s) > '2025-01-01'", "id IN (1, 3)"},
      {"d > @DATE('DDMMYYYY', 'YYYY', 2024)", "d > '2024-01-01'"},
      {"id = 1 AND @DATEDIFF('DD', '9999-12-31', d) = 1", "id = 1"},
      {"@STREQ(i, '1 day')", "i::text = '1 day'"},
  };
  for (const char* same : {"d > '2025-01-01'",
                           "d <= '0001-01-01'",
                           "d = 'infinity'",
                           "d > '3001-01-01 BC'",
                           "d < s",
                           "s >= '9999-12-31'",
                           "s > '-infinity'",
                           "z < '2025-01-01'",
                           "z = '2025-01-01 01:30:00+02'",
                           "z >= s",
                           "h > '12:00'",
                           "h < '24:00:00'",
                           "b",
                           "b = true",
                           "b <> FALSE",
                           "b = 't'",
                           "NOT b",
                           "u = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'",
                           "u > '{10000000-0000-0000-0000-000000000000}'",
                           "m < '$100.00'",
                           "n > 1.5",
                           "n = '1.5'",
                           "f > 0.1",
                           "f = 0.1",
                           "v = 'a'",
                           "v = 'a '",
                           "v <> ''",
                           "c = 'a'",
                           "c = 'a  '",
                           "c = v",
                           "e = 'low'",
                           "o > '9'",
                           "x > '0011'"}) {
    conditions.emplace_back(same, "");
  }
  expect_as_source(conditions);
}

TEST_F(PostgresFilters, FloatsAreComparedAsDoubles) {
  std::vector<std::pair<std::string, std::string>> conditions;
  for (const char* same :
       {"r = 0.1", "r > 0.1", "r <= 0.1", "r = '0.1'", "'0.1' < r", "r = 16777217", "r = '16777217'", "r = f",
        "r > f", "r > n", "r = 0", "r = 'NaN'", "f = 0.10000000000000001", "f > 1e300", "f = '-Infinity'"})
    conditions.emplace_back(same, "");
  expect_as_source(conditions);
}

TEST_F(PostgresFilters, ATimeWithNoZoneIsReadInTheGroupsZone) {
  expect_as_source({{"z < '2025-01-01'", ""}, {"z = '2025-01-01 00:30'", ""}}, "time_zone: Europe/Paris\n",
                   "SET TimeZone = 'Europe/Paris'; ");
}

TEST_F(PostgresFilters, OneThatCannotBeExactIsRefusedBeforeAnyRow) {
  fixture.db.exec("CREATE TABLE t (id int PRIMARY KEY)");
  const std::pair<std::string, std::string> refused[] = {
      {"e > 'low'", "whose order only the source knows"},
      {"i = '1 day'", "whose equality only the source knows"},
      {"@VALONEOF(i, '1 day')", "@STREQ"},
      {"d > '01/02/2025'", "expected a date or time"},
      {"d > 2025-01-01", "expected a date or time"},
      {"b = 'maybe'", "expected true or false"},
      {"u = 'a0ee'", "expected a UUID"},
      {"n = 'ten'", "expected a number"},
      {"\\\"Typo\\\" = 'a'", "has no column Typo"}};
  for (const auto& [condition, reason] : refused) {
    fixture.yaml("maps: [{source: public.t, target: t, where: \"" + condition + "\"}]");
    EXPECT_THAT(fixture.call({"check"}), finds(errors::kParameters, {reason})) << condition;
  }
}

TEST_F(PostgresFilters, MoneyAndBitsAreNumbersInAColumnOfNumbers) {
  fixture.db.exec("CREATE TABLE t (id int PRIMARY KEY, m numeric, x int, old numeric(9,2))");
  fixture.yaml("maps: [{source: public.t, target: t, colmap: {old: '@AFTER(m)'}}]");
  ASSERT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(fixture.rows("SELECT * FROM t ORDER BY id"),
            source.rows("SELECT id, m::numeric, x::int, m::numeric FROM t ORDER BY id"));
}

}  // namespace
}  // namespace trailkeep::test
