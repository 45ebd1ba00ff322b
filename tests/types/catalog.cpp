#include "catalog.h"

#include "trailkeep/trail/writer.h"

namespace trailkeep::test {
namespace {

trail::ColumnDef binary_column(uint16_t data_type, uint32_t width, int16_t scale = 0) {
  return {.data_type = data_type, .length = width, .external_length = 3 * width, .scale = scale};
}

trail::ColumnDef time_column(uint16_t first_field, uint32_t length) {
  trail::ColumnDef column = trail::timestamp_column("");
  column.first_date_field = first_field;
  column.length = column.external_length = length;
  return column;
}

std::vector<TargetType> each_of(Sort sort, const std::vector<std::string>& declared,
                                const std::string& read = "c") {
  std::vector<TargetType> types;
  types.reserve(declared.size());
  for (const std::string& type : declared) types.push_back({type, sort, read});
  return types;
}

std::vector<TargetType> joined(const std::vector<std::vector<TargetType>>& groups) {
  std::vector<TargetType> types;
  for (const auto& group : groups) types.insert(types.end(), group.begin(), group.end());
  return types;
}

std::vector<TargetType> postgres_targets(int release) {
  return joined({
      each_of(Sort::Text, {"text", "varchar(3)", "name", "\"char\"", "mood"}),
      each_of(Sort::Padded, {"char(3)", "char(40)"}, "c::text"),
      each_of(Sort::Bytes, {"bytea"}, "encode(c, 'hex')"),
      each_of(Sort::Number, {"smallint", "integer", "bigint", "numeric", "numeric(9,2)", "numeric(38)", "oid",
                             release >= 15 ? "numeric(3,-2)" : "numeric(3,3)"}),
      each_of(Sort::Single, {"real"}),
      each_of(Sort::Double, {"double precision"}),
      each_of(Sort::Number, {"money"}, "c::numeric"),
      each_of(Sort::Boolean, {"boolean"}, "c::int"),
      each_of(Sort::Text, {"bit(8)", "bit(3)", "varbit"}),
      each_of(Sort::Time, {"date", "time", "time(0)", "timestamp", "timestamp(0)", "timestamptz",
                           "timestamptz(3)", "timetz", "timetz(0)"}),
      each_of(Sort::Uuid, {"uuid"}),
      each_of(Sort::Parsed, {"interval",       "interval(0)", "interval year", "interval day to minute",
                             "json",           "jsonb",       "inet",          "cidr",
                             "macaddr",        "text[]",      "varchar(1)[]",  "integer[]",
                             "numeric(9,2)[]", "real[]",      "date[]",        "timestamp(0)[]",
                             "daterange",      "tsrange",     "numrange",      "cents[]",
                             "item",           "narrow_item", "narrow_item[]"}),
  });
}

std::vector<TargetType> mysql_targets() {
  return joined({
      each_of(Sort::Text,
              {"longtext", "tinytext", "varchar(3)", "varchar(40) character set latin1",
               "varchar(40) character set utf8mb3", "enum('sad', 'a', '2')", "set('a', 'b', '2')"}),
      each_of(Sort::Padded, {"char(3)", "char(40)"}),
      each_of(Sort::Bytes, {"longblob", "varbinary(3)", "binary(16)"}, "hex(c)"),
      each_of(Sort::Number,
              {"tinyint", "tinyint unsigned", "mediumint", "int", "bigint", "bigint unsigned", "decimal(9,2)",
               "decimal(9,2) unsigned", "decimal(65,30)", "year", "float(7,2)", "double(9,2)"}),
      each_of(Sort::Single, {"float"}, "c + 0e0"),
      each_of(Sort::Double, {"double"}, "c + 0e0"),
      each_of(Sort::Bits, {"bit(1)", "bit(8)", "bit(64)"}, "c + 0"),
      each_of(Sort::Time, {"date", "time", "time(6)", "datetime", "datetime(6)", "timestamp(3) null"}),
      each_of(Sort::Parsed, {"json"}),
      mysql_is_mariadb() ? joined({each_of(Sort::Uuid, {"uuid"}), each_of(Sort::Parsed, {"inet6"})})
                         : std::vector<TargetType>(),
  });
}

std::vector<TargetType> sqlite_targets() {
  const std::string every_digit = "iif(typeof(c) = 'real', printf('%!.20e', c), c)";
  return joined({
      each_of(Sort::Text, {"TEXT", "VARCHAR(3)", "CHAR(3)", "STRING", "JSON"}),
      each_of(Sort::Bytes, {"BLOB"}, "hex(c)"),
      each_of(Sort::Number, {"INTEGER", "NUMERIC", "NUMERIC(9,2)", "DECIMAL TEXT"}),
      each_of(Sort::Double, {"REAL"}, every_digit),
      each_of(Sort::Boolean, {"BOOLEAN"}),
      each_of(Sort::Time, {"DATE", "DATE TEXT", "TIME", "TIMESTAMP", "TIMESTAMPTZ"}),
      each_of(Sort::Uuid, {"UUID"}),
  });
}

}  // namespace

std::vector<SourceType> postgres_sources(int release) {
  return {
      {"boolean", Sort::Boolean, {"t", "f"}},
      {"smallint", Sort::Number, {"-32768", "-1", "0", "2", "101", "255", "2026"}},
      {"integer", Sort::Number, {"2147483647", "16777217", "20260327"}},
      {"bigint",
       Sort::Number,
       {"-9223372036854775808", "9223372036854775807", "9007199254740993", "123456789012"}},
      {"numeric",
       Sort::Number,
       {"10.005", "0.1", "1.50", "18446744073709551615", "99999999999999999999999999999999",
        "0.0000000000000000000000000000000000000001", "NaN", release >= 14 ? "-Infinity" : "-0.5"}},
      {"numeric(9,2)", Sort::Number, {"9999999.99", "-0.01"}},
      {"real", Sort::Single, {"0.1", "3.4028235e+38", "1e-45", "10.005", "Infinity"}},
      {"double precision",
       Sort::Double,
       {"0.1", "0.30000000000000004", "1.7976931348623157e+308", "5e-324", "-0", "NaN", "-Infinity"}},
      {"money", Sort::Money, {"$1,234.56", "-$0.01", "$5.00", "-$92,233,720,368,547,758.08"}},
      {"oid", Sort::Number, {"4294967295"}},
      {"text",
       Sort::Text,
       {"",
        " ",
        "a",
        "A",
        "a ",
        "a\\b'c\t\n",
        "\\N",
        "NULL",
        "é€",
        "😀",
        "b,a",
        "a,a",
        "a,b",
        "007",
        "1e3",
        "2",
        " 2",
        "10.005",
        "101",
        "00000101",
        "x1F",
        "yes",
        "now",
        "2026-03-27",
        "2026-02-30",
        "14:30:00.5",
        "2026-03-27 14:30:00+02",
        "0000-00-00",
        "{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}",
        std::string(300, 'x')}},
      {"char(5)", Sort::Padded, {"a    ", "12   "}},
      {"\"char\"", Sort::Text, {"x"}},
      {"mood", Sort::Text, {"sad"}},
      {"bytea", Sort::Bytes, {"", "00", "74", "31", "6120", "ff00", "a0eebc999c0b4ef8bb6d6bb9bd380a11"}},
      {"bit(1)", Sort::Bits, {"1"}},
      {"bit(8)", Sort::Bits, {"00000101", "11111111"}},
      {"bit(64)", Sort::Bits, {std::string(64, '1')}},
      {"varbit", Sort::Bits, {"", "0101", "10000001"}},
      {"date",
       Sort::Time,
       {"0001-01-01", "9999-12-31", "1582-10-10", "10000-01-01", "3000-01-01 BC", "infinity"}},
      {"time", Sort::Time, {"00:00:00", "23:59:59.999999", "24:00:00"}},
      {"timetz", Sort::Time, {"14:30:00+00", "14:30:00.5+05:30"}},
      {"timestamp",
       Sort::Time,
       {"2026-03-27 00:00:00", "9999-12-31 23:59:59.999999", "1969-12-31 23:59:59.5",
        "294276-12-31 23:59:59.999999", "0044-03-15 12:00:00.5 BC", "-infinity"}},
      {"timestamptz",
       Sort::Time,
       {"2026-10-25 00:30:00.123+00", "1970-01-01 00:00:00+00", "2038-01-19 03:14:08.000001+00",
        "10000-01-01 00:00:00.0005+00", "infinity"}},
      {"interval", Sort::Parsed, {"1 year", "1 year 2 mons", "-3 days +04:05:00", "00:00:01.5"}},
      {"uuid", Sort::Uuid, {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "ffffffff-ffff-ffff-ffff-ffffffffffff"}},
      {"json",
       Sort::Parsed,
       {R"({"a": 1, "a": 2})", R"({"a": {"a": "1:2"}})", "[0.1234567890123456789]",
        "[123456789012345678901]"}},
      {"jsonb", Sort::Parsed, {R"({"a": [1.5, true, null]})", "[0.9999999999999999]"}},
      {"inet", Sort::Parsed, {"10.0.0.1", "::1"}},
      {"cidr", Sort::Parsed, {"10.0.0.0/8"}},
      {"macaddr", Sort::Parsed, {"08:00:2b:01:02:03"}},
      {"text[]", Sort::Parsed, {R"({a,NULL,"NULL"})", R"({"a "})", "{}"}},
      {"numeric[]", Sort::Parsed, {"{1,2}", "{{1.5},{10.005}}", "[0:0]={16777217}"}},
      {"timestamp[]", Sort::Parsed, {R"({"2026-03-27 00:00:00"})", R"({"2026-03-27 14:30:00.5"})"}},
      {"item",
       Sort::Parsed,
       {R"x(("a ""b"", c",1.5,,t))x", "(,10.005,,)", R"x((a,1,"{""2026-03-27 14:30:00.5""}",f))x"}},
      {"item[]", Sort::Parsed, {R"x({"(a,1.5,,)"})x", R"x({"(a,1.5,,)","(b,10.005,,)"})x"}},
      {"numrange", Sort::Parsed, {"[1.5,2.5)"}},
      {"tstzrange", Sort::Parsed, {R"(["2026-03-27 14:30:00+00",))", R"(["2026-03-27 00:00:00+00",))"}},
  };
}

std::vector<SourceType> goldengate_sources() {
  using namespace trail;
  return {
      {"VARCHAR2", Sort::Text, {"abc ", std::string("a\0b", 3), "$1.005"}, varchar_column("", 20)},
      {"CHAR", Sort::Padded, {"ab   "}, char_column("", 5)},
      {"RAW", Sort::Bytes, {"e974e9"}, raw_column("", 16)},
      {"NUMBER", Sort::Number, {"1e-130", "9.999e125", "-.5", "9999999999999998.99"}, number_column("")},
      {"NUMBER(18,3)", Sort::Number, {"1.001", "-999999999999999.999", "1200"}, number_column("", 18, 3)},
      {"16 bits", Sort::Number, {"32767", "1"}, binary_column(130, 2)},
      {"32 bits unsigned", Sort::Number, {"4294967295"}, binary_column(133, 4)},
      {"64 bits unsigned",
       Sort::Number,
       {"18446744073709551615", "9223372036854775808"},
       binary_column(135, 8)},
      {"BINARY_FLOAT", Sort::Single, {"1.5", "16777216", "NaN"}, binary_column(142, 4)},
      {"BINARY_DOUBLE", Sort::Double, {"1e+23", "10.005", "Infinity"}, double_column("")},
      {"DATE",
       Sort::Time,
       {"2026-03-27:00:00:00", "2026-03-27:14:30:01", "0000-00-00:00:00:00"},
       date_column("")},
      {"date alone", Sort::Time, {"2026-03-27", "0000-00-00", "2026-00-00"}, time_column(0, 10)},
      {"TIME", Sort::Time, {"14:30:00.000001", "838:59:59.000000", "-01:00:00.500000"}, time_column(3, 15)},
      {"TIMESTAMP",
       Sort::Time,
       {"2026-03-27:14:30:00.123456789", "2026-03-27:14:30:00.123456000"},
       timestamp_column("")},
      {"TIMESTAMP(12)",
       Sort::Time,
       {"2026-03-27:14:30:00.123456789012", "2026-03-27:00:00:00.000000000001",
        "2026-03-27:14:30:00.500000000000"},
       time_column(0, 32)},
      {"TIMESTAMP WITH TIME ZONE",
       Sort::Time,
       {"2026-03-27:14:30:00.000000000 -05:30", "2026-03-27:00:00:00.000000000 +00:00",
        "9999-12-31:23:59:59.000000000 -12:00"},
       timestamp_tz_column("")},
  };
}

std::vector<TargetType> target_types(Engine engine, int release) {
  switch (engine) {
    case Engine::PostgreSql: return postgres_targets(release);
    case Engine::MySql: return mysql_targets();
    case Engine::Sqlite: break;
  }
  return sqlite_targets();
}

}  // namespace trailkeep::test
