#include "trailkeep/trail/defgen.h"

#include "fixture.h"

namespace trailkeep::trail {
namespace {

constexpr std::string_view kItemDefinition =
    "Definition for table SHOP.ITEM\n"
    "Record length: 38\n"
    "Syskey: 0\n"
    "Columns: 1\n"
    "PRICE 134 10 0 2 0 1 0 8 8 8 0 0 0 0 1 0 1";

std::vector<TableDef> load_text(std::string_view bytes) {
  const test::Scratch scratch;
  return load_definitions(real_files(), scratch.write("shop.def", bytes));
}

std::string edited(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != text.npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

TEST(Defgen, ReadsTheFieldsOfEveryVersion) {
  const std::tuple<const char*, int, int> versions[] = {{"", 0, -1},
                                                        {" 3", 3, -1},
                                                        {" 3 2 1003", 3, 1003},
                                                        {" 3 2 -1 0 0 0", 3, -1},
                                                        {" 3 2 -1 0 0 0 a remark", 3, -1}};
  for (const auto& [more_fields, subtype, charset] : versions) {
    const TableDef table =
        load_text(fmt::format("{}{}\nEnd of definition", kItemDefinition, more_fields)).at(0);
    EXPECT_EQ(table.database_charset, kUnknownCharset);
    const ColumnDef& price = table.columns.at(0);
    EXPECT_EQ(std::tuple(price.name, price.data_type, price.scale, price.length, price.key),
              std::tuple("PRICE", 134, 2, 8, true));
    EXPECT_EQ(price.subtype, subtype);
    EXPECT_EQ(price.charset, charset);
  }
}

TEST(Defgen, AFileAsPeopleSaveItGivesTheSameTables) {
  const std::string clean = fmt::format(
      "*+- Defgen version 2.0, Encoding UTF-8\nCharacter set ID: we8mswin1252\nTimeZone: +01:00\n{} 3\n"
      "End of definition\n",
      edited(std::string(kItemDefinition), "PRICE", "\"PRÉ IS\""));
  const std::vector<TableDef> expected = load_text(clean);
  ASSERT_EQ(expected.at(0).columns.at(0).name, "PRÉ IS");
  ASSERT_EQ(expected[0].database_charset, 10208);
  ASSERT_EQ(expected[0].time_zone, "+01:00");
  for (const std::string& variant :
       {edited(clean, "\n", "\r\n"), edited(clean, "\n", "\r"), edited(clean, "\n", " \n\n  "),
        "\xEF\xBB\xBF" + clean, edited(clean, " 0", "\t0"),
        edited(clean, "Definition for table", "DEFINITION  FOR TABLE"),
        edited(edited(clean, "UTF-8", "windows-1252"), "É", "\xC9")}) {
    EXPECT_EQ(load_text(variant), expected) << variant;
  }
}

TEST(Defgen, FaultsNameTheirLine) {
  const std::string clean = fmt::format("{}\nEnd of definition\n", kItemDefinition);
  const std::pair<std::string, const char*> cases[] = {
      {"", "defines no table"},
      {"REPLICAT rep1\n", ":1: expected a setting"},
      {std::string(kItemDefinition), ":5: SHOP.ITEM lacks 'End of definition'"},
      {edited(clean, "Columns: 1", "Columns: 2"), ":6: SHOP.ITEM declares 2 columns and lists 1"},
      {edited(clean, "134", "13x"), ":5: field 2 of column PRICE is not a number"},
      {edited(clean, "134", "99999"), ":5: field 2 is out of range"},
      {edited(clean, " 8 8 8", ""), ":5: column PRICE has 15 fields"},
      {edited(clean, "PRICE", "\"PRICE"), ":5: the column's name has malformed quotes"},
      {edited(clean, "PRICE", "PR\xC9"), ":5: this is not UTF-8"},
      {edited(clean, "End", "TAX 2 134 10 0 2 0 1 0 8 8 8 0 0 0 0 1 0 1\nEnd"), ":6: 19 fields, where"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { load_text(bad.first); }),
                AllOf(testing::AnyOf(is_error(errors::kBadDefinitions), is_error(errors::kFileEncoding)),
                      HasSubstr(bad.second)));
  }
}

TEST(Defgen, WhatIsWrittenIsReadBackExactly) {
  std::vector<TableDef> tables;
  const Strings names = {"A",      "",          " a b ",       "*",        "\"q\".\"r\"",
                         "a\nb\\", {"n\0l", 3}, "U&\"",        "Columns:", "End of definition",
                         "É😀",    "\t",        "\xEF\xBB\xBF"};
  const int32_t charsets[] = {0, 1, 2, 8, 1047, 10203, 1032, 4242, -1, kUnknownCharset};
  for (const std::string& name : names) {
    const size_t n = tables.size();
    TableDef table{
        name, {}, charsets[n % std::size(charsets)], charsets[(n + 3) % std::size(charsets)], name};
    for (const std::string& column : names) {
      const auto i = static_cast<uint16_t>(table.columns.size());
      table.columns.push_back({column, static_cast<uint16_t>(65535 - i), i, 187, UINT32_MAX, 7U + i,
                               static_cast<int16_t>(i - 5), 3, 6, i - 1, i % 2 == 0, i % 3 == 0});
    }
    tables.push_back(table);
  }
  tables.push_back({"NO.COLUMNS"});
  EXPECT_EQ(load_text(format_definitions(tables)), tables);
}

TEST(Defgen, ReadsFilesThatDefgenWrote) {
  const auto folder = test::shared_path("real");
  if (!folder) GTEST_SKIP() << test::kNoShared;
  const std::vector<TableDef> customers = load_definitions(real_files(), *folder + "/customers.def");
  ASSERT_EQ(customers.size(), 1);
  EXPECT_EQ(customers[0].name, "SCOTT.CUSTOMERS");
  EXPECT_EQ(customers[0].columns.size(), 3);

  const std::vector<TableDef> hr = load_definitions(real_files(), *folder + "/hr.def");
  const auto employees = std::ranges::find(hr, "HR.EMPLOYEES", &TableDef::name);
  ASSERT_NE(employees, hr.end());
  EXPECT_EQ(employees->national_charset, 8);
  const auto salary = std::ranges::find(employees->columns, "SALARY", &ColumnDef::name);
  ASSERT_NE(salary, employees->columns.end());
  EXPECT_EQ(type_of(*salary).scale, 2);
}

}  // namespace
}  // namespace trailkeep::trail
