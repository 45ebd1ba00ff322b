// Types, values and names arrive as they were sent.

#include <cmath>
#include <random>

#include "fixture.h"

namespace trailkeep::test {
namespace {

struct Samples {
  ColumnType wanted;
  Row values;
};

std::vector<Samples> samples_of_every_family(const Database& db) {
  const bool has_infinite_decimals = db.engine() != Engine::PostgreSql || db.major_release() >= 14;
  std::string every_byte;
  for (int byte = 0; byte < 512; ++byte) every_byte += static_cast<char>(byte);
  const std::string digits38(38, '9');
  return {
      {{.family = Family::Text},
       {txt(""), txt(" "), txt("\\N"), txt("NULL"), txt("\\."), txt("a\tb\r\nc\\"),
        txt("'; DROP TABLE t; --"), txt(":a ? $1 \" `"), txt("été 東京 😀"), txt("007"), txt("1e3"),
        txt(std::string(70'000, 'x'))}},
      {{.family = Family::Text, .max_length = 3}, {txt("a"), txt("A"), txt("a "), txt("😀😀😀")}},
      {{.family = Family::Bytes},
       {Value::bytes(""), Value::bytes(txt(every_byte).view()), Value::bytes("\xf0'\xc3\\")}},
      {{.family = Family::Integer, .bits = 8}, {num(-128), num(0), num(127)}},
      {{.family = Family::Integer, .bits = 32}, {num(INT32_MIN), num(INT32_MAX)}},
      {{.family = Family::Integer, .bits = 32, .is_unsigned = true}, {num("4294967295")}},
      {{.family = Family::Integer, .bits = 64},
       {Value::integer(INT64_MIN), Value::integer(INT64_MAX), Value::integer(INT64_MAX - 1)}},
      {{.family = Family::Integer, .bits = 64, .is_unsigned = true},
       {num("18446744073709551615"), num("18446744073709551614"), num(1)}},
      {{.family = Family::Decimal, .precision = 18, .scale = 2},
       {num("9999999999999998.99"), num("9999999999999998.98"), num("-0.01"), num("0.00")}},
      {{.family = Family::Decimal, .precision = 38, .scale = 0},
       {num(digits38), num(digits38.substr(1) + "8"), num("-" + digits38)}},
      {{.family = Family::Decimal, .precision = 2, .scale = 5}, {num("0.00099")}},
      {{.family = Family::Decimal, .precision = 2, .scale = -3}, {num("99000")}},
      {{.family = Family::Decimal},
       {num("1e-130"), num("-9.99e125"), num("1.50"), num("NaN"),
        num(has_infinite_decimals ? "-Infinity" : "-1")}},
      {{.family = Family::Float, .bits = 32, .holds_non_finite = false},
       {Value::single(1.1F), Value::single(3.4028235e38F)}},
      {{.family = Family::Float, .bits = 64, .holds_non_finite = false},
       {Value::real(0.1 + 0.2), Value::real(-1e300), Value::real(3)}},
      {{.family = Family::Float, .bits = 64},
       {Value::real(NAN), Value::real(-HUGE_VAL), Value::real(5e-324)}},
      {{.family = Family::Boolean}, {num(0), num(1)}},
      {{.family = Family::Date},
       {when("0001-01-01"), when("1582-10-10"), when("1999-12-31"), when("9999-12-31")}},
      {{.family = Family::Time, .fraction_digits = 6}, {when("00:00:00.000000"), when("23:59:59.999999")}},
      {{.family = Family::Timestamp}, {when("2026-03-08 02:30:00"), when("0001-01-01 00:00:00")}},
      {{.family = Family::Timestamp, .fraction_digits = 9},
       {when("1969-12-31 23:59:59.028000"), when("9999-12-31 23:59:59.999999")}},
      {{.family = Family::TimestampTz, .fraction_digits = 6, .keeps_offset = true},
       {when("2026-11-01 01:30:00.000001-04:00"), when("2026-11-01 01:30:00.000001-05:00"),
        when("1900-01-01 00:00:00Z")}},
      {{.family = Family::Uuid},
       {txt("00000000-0000-0000-0000-000000000000"), txt("0123abcd-ef45-f789-1bcd-ef0123456789")}},
      {{.family = Family::Other}, {txt("{}")}},
  };
}

// What the mapping would hand over for a column of this type.
Value as_stored(const Value& value, const ColumnType& type) {
  if (type.family == Family::Text && value.is_number()) return txt(to_text(value));
  if (type.family == Family::Float && value.is_present() && !type.holds_non_finite &&
      !std::isfinite(value.as_real())) {
    return Value::real(std::isnan(value.as_real()) ? 1 : -1);
  }
  if (type.family == Family::Float && value.is_present())
    return Value::real(value.as_real(), type.bits == 32);
  return value;
}

void expect_same(const Value& got, const Value& sent) {
  EXPECT_EQ(got.kind(), sent.kind());
  EXPECT_TRUE(same_value(got, sent)) << to_text(got).substr(0, 80) << " for " << to_text(sent).substr(0, 80);
  if (sent.is_number()) {
    EXPECT_EQ(to_text(got), to_text(sent));
  }
}

const TargetColumn kId{.name = "id", .type = {.family = Family::Integer, .bits = 32}, .not_null = true};

TEST_P(EveryTarget, ValuesOfEveryFamilySurviveEveryPath) {
  int tables = 0;
  for (Samples& samples : samples_of_every_family(db_)) {
    SCOPED_TRACE(to_string(samples.wanted));
    const TableSchema& table =
        create({{"", fmt::format("t{}", ++tables)}, {kId, {"v", samples.wanted}}, {0}});
    const ColumnType& type = table.columns[1].type;
    EXPECT_EQ(type, target_->storage_for(samples.wanted)) << to_string(type);
    EXPECT_EQ(type, target_->storage_for(type));
    EXPECT_FALSE(table.columns[1].loose_equality);
    EXPECT_FALSE(table.has_side_effects || table.has_row_constraints);
    samples.values.push_back(kNull);
    const auto sample = [&](int i) { return as_stored(samples.values[i % samples.values.size()], type); };
    const auto expect_samples_from = [&](int first) {
      const std::vector<Row> rows = find(table);
      ASSERT_EQ(rows.size(), kBulk);
      for (const Row& row : rows)
        expect_same(row[1], sample(first + static_cast<int>(row[0].as_decimal().coefficient)));
    };
    for (const Path path : kPaths) {
      Writes inserts;
      Writes updates;
      for (int i = 0; i < kBulk; ++i) {
        inserts.insert(table, {num(i), sample(i)});
        updates.update(table, kFirstColumn, {num(i)}, {kAbsent, sample(i + 1)});
      }
      commit(Writes().truncate(table));
      commit(inserts, path);
      expect_samples_from(0);
      commit(updates, path);
      expect_samples_from(1);
    }
  }
}

TEST_P(EveryTarget, AValueOfEveryFamilyFindsItsOwnRowAndNoOther) {
  int tables = 0;
  const RowKey by_value{{1}, false};
  for (Samples& samples : samples_of_every_family(db_)) {
    SCOPED_TRACE(to_string(samples.wanted));
    const TableSchema& table = create({{"", fmt::format("t{}", ++tables)}, {kId, {"v", samples.wanted}}});
    samples.values.push_back(kNull);
    Writes inserts;
    for (Value& value : samples.values) {
      value = as_stored(value, table.columns[1].type);
      inserts.insert(table, {num(0), value});
    }
    commit(inserts);
    for (const Value& value : samples.values) {
      const std::vector<Row> rows = find(table, {1}, {value});
      ASSERT_EQ(rows.size(), 1) << to_text(value);
      expect_same(rows[0][1], value);
      commit(Writes().remove(table, by_value, {value}), Path::OneByOne);
    }
    EXPECT_THAT(find(table), IsEmpty());
  }
}

TEST_P(EveryTarget, RandomDecimalsKeepEveryDigitInBulk) {
  const TableSchema& table = create({{"", "t"}, {kId, {"v", {.family = Family::Decimal}}}, {0}});
  std::mt19937 random(1);
  const auto digits = [&](size_t count) {
    std::string text;
    while (text.size() < count) text += random() % 3 == 0 ? '0' : static_cast<char>('0' + random() % 10);
    return text;
  };
  Writes writes;
  Texts expected;
  for (int i = 0; i < 2000; ++i) {
    const std::string whole = digits(random() % 22);
    const Value value = num(fmt::format("{}0{}.{}", i % 2 == 0 ? "-" : "", whole, digits(random() % 22)));
    writes.insert(table, {num(i), as_stored(value, table.columns[1].type)});
    expected.push_back(to_text(value));
  }
  commit(writes, Path::AsSet);
  EXPECT_EQ(db_.rows("SELECT v FROM t ORDER BY id"), expected);
}

TEST_P(EveryTarget, LongKeysThatDifferInTheLastDigitAreToldApartInBulk) {
  const TableSchema& table =
      create({{"", "t"}, {{"k", {.family = Family::Decimal, .precision = 38, .scale = 0}, true}, kId}, {0}});
  const auto key = [](int i) { return num(std::string(35, '9') + std::to_string(100 + i)); };
  Writes inserts;
  Writes deletes;
  for (int i = 0; i <= kBulk; ++i) {
    inserts.insert(table, {key(i), num(i)});
    if (i != 7) deletes.remove(table, kFirstColumn, {key(i)});
  }
  commit(inserts, Path::AsSet);
  commit(deletes, Path::AsSet);
  EXPECT_THAT(db_.rows("SELECT * FROM t"), ElementsAre(std::string(35, '9') + "107|7"));
}

TEST_P(EveryTarget, KeysThatDifferInCaseOrATrailingBlankAreDifferentRows) {
  const TableSchema& table =
      create({{"", "t"}, {{"k", {.family = Family::Text, .max_length = 255}, true}, kId}, {0}});
  commit(Writes()
             .insert(table, {txt("a"), num(1)})
             .insert(table, {txt("A"), num(2)})
             .insert(table, {txt("a "), num(3)}));
  for (const Path path : kPaths)
    commit(Writes().update(table, kFirstColumn, {txt("a ")}, {kAbsent, num(4)}), path);
  EXPECT_THAT(db_.rows("SELECT * FROM t ORDER BY id"), ElementsAre("a|1", "A|2", "a |4"));
}

TEST_P(EveryTarget, ANulIsKeptOrRefusedButNeverEndsAText) {
  const TableSchema& table = create({{"", "t"}, {{"v", {.family = Family::Text}}}});
  const Value value = txt({"a\0b", 3});
  Writes writes;
  for (int i = 0; i < kBulk; ++i) writes.insert(table, {value});
  const bool holds_nul = table.columns[0].type.holds_nul;
  for (const Path path : kPaths) {
    EXPECT_EQ(attempt(writes, path).cause, holds_nul ? std::nullopt : std::optional(Cause::BadCharacter));
  }
  EXPECT_EQ(db_.rows("SELECT v FROM t"), Texts(holds_nul ? 3 * kBulk : 0, to_text(value)));
}

TEST_P(EveryTarget, AnInstantInAnImpliedZoneStaysThatInstant) {
  const TableSchema& table = create({{"", "t"}, {{"v", {.family = Family::TimestampTz}}}});
  DateTime time = parse_date_time("2026-11-01 01:30:00-05:00").value();
  time.zone = DateTime::Zone::Implied;
  commit(Writes().insert(table, {Value::date_time(time)}));
  expect_same(find(table).at(0)[0], when("2026-11-01 06:30:00Z"));
}

TEST_P(EveryTarget, HostileNamesStayNames) {
  const Texts names = {"a:b", "it's", "q\"q",   "b`t", "why?", "$1", "--x",
                       "/*",  "a\\",  "select", "é ;", "{}",   "t",  "c1"};
  TableSchema wanted{{"s'\"`:?\\", "t'\"`:?;--\\"}, {kId}, {0}};
  for (const std::string& name : names)
    wanted.columns.push_back({name, {.family = Family::Text, .max_length = 9}});
  const TableSchema& table = create(wanted);
  const RowKey no_key{{0, 1, 2, 3, 4, 5}, false};
  for (const Path path : kPaths) {
    Writes inserts;
    Writes updates;
    Writes deletes;
    for (int i = 0; i < kBulk; ++i) {
      Row row(wanted.columns.size(), txt("x"));
      row[0] = num(i);
      inserts.insert(table, row);
      row.back() = txt("y");
      updates.update(table, kFirstColumn, {num(i)}, row);
      deletes.remove(table, no_key, row);
    }
    commit(inserts, path);
    commit(updates, path);
    EXPECT_EQ(to_text(find(table, {0}, {num(1)}).at(0).back()), "y");
    commit(deletes);
  }
  for (size_t i = 0; i < names.size(); ++i) EXPECT_EQ(table.columns[i + 1].name, names[i]);
  EXPECT_THAT(find(table), IsEmpty());
}

TEST_P(EveryTarget, ATableOfTwoHundredTextColumnsTakesFullRows) {
  TableSchema wanted{{"", "t"}};
  Row row;
  for (int i = 0; i < 200; ++i) {
    const size_t length = i % 2 == 0 ? 60 : 4000;
    wanted.columns.push_back({fmt::format("c{}", i), {.family = Family::Text, .max_length = length}});
    row.push_back(txt(std::string(length, 'x')));
  }
  const TableSchema& table = create(wanted);
  commit(Writes().insert(table, row));
  const Row stored = find(table).at(0);
  for (size_t i = 0; i < row.size(); ++i) {
    EXPECT_EQ(table.columns[i].type, target_->storage_for(wanted.columns[i].type));
    expect_same(stored[i], row[i]);
  }
}

TEST_P(EveryTarget, AddingAndWideningColumnsKeepsTheRows) {
  const TableSchema& table =
      create({{"", "t"},
              {kId,
               {"n", {.family = Family::Integer, .bits = 64}},
               {"f", {.family = Family::Float, .bits = 64, .holds_non_finite = false}}},
              {0}});
  commit(Writes().insert(table, {num(1), Value::integer(INT64_MAX), Value::real(0.1 + 0.2)}));
  db_.exec("CREATE INDEX by_n ON t (n)");
  const TargetColumn wider{"n", {.family = Family::Decimal, .precision = 30, .scale = 0}};
  Texts ddl = target_->add_column_sql(table, {"added", {.family = Family::Date}});
  for (const TargetColumn& column : {wider, {"f", {.family = Family::Text}}}) {
    for (std::string& statement : target_->change_type_sql(table, column))
      ddl.push_back(std::move(statement));
  }
  target_->run_ddl(ddl);
  EXPECT_THAT(described("t").columns,
              testing::Contains(testing::Field(&TargetColumn::type, target_->storage_for(wider.type))));
  EXPECT_THAT(db_.rows("SELECT id, n, added FROM t"), ElementsAre("1|9223372036854775807|NULL"));
  EXPECT_EQ(std::stod(db_.rows("SELECT f FROM t").at(0)), 0.1 + 0.2);
  EXPECT_ANY_THROW(db_.exec("CREATE INDEX by_n ON t (n)"));
}

}  // namespace
}  // namespace trailkeep::test
