#include "evaluating.h"

namespace trailkeep::mapping {
namespace {

using Functions = Evaluating;

TEST_F(Functions, ArithmeticIsExact) {
  expect_results({
      {"@COMPUTE((12 + 8) / 4)", "5"},
      {"price * 2 - 0.005", "24.995"},
      {"ratio + 0.2", "0.3"},
      {"' 7 ' * -id", "-294"},
      {"1 / 8", "0.125"},
      {"10.00 / 4", "2.5"},
      {"-2 / 3", "-0.66666666666666666666666666666666666667"},
      {"100 / 3", "33.333333333333333333333333333333333333"},
      {"1 / 3000", "0.00033333333333333333333333333333333333333"},
      {"0 / -7", "0"},
      {"1 / 9223372036854775807", "0.00000000000000000010842021724855044341250022359521704622"},
      {"1 / 72057594037927936", "0.000000000000000013877787807814456755295395851135253906"},
      {"1e40 / 3", std::string(40, '3')},
      {"-7.5 \\ 2", "-1.5"},
      {"9223372036854775807 + 1", "9223372036854775808"},
      {"(-9223372036854775807 - 1) / -1", "9223372036854775808"},
      {"9999999999999998.99 * 1000", "9999999999999998990.00"},
      {"0.09999999999999999999999 + 1e-23", "0.10000000000000000000000"},
      {"1e-130 * 1e130 = 1", "1"},
      {"1 / 0", "INVALID"},
      {"1 \\ 0.0", "INVALID"},
      {"name + 1", "INVALID"},
      {"'NaN' + 1", "INVALID"},
      {"1e16000 * 1e16000 * 2", "INVALID"},
      {"1 + nil", "NULL"},
      {"1 + gone", "MISSING"},
      {"gone + nil", "NULL"},
  });
}

TEST_F(Functions, ComparisonsFollowTheKindOfValue) {
  expect_results({
      {"price = 12.5", "1"},
      {"'10' > 9", "1"},
      {"'10' > '9'", "0"},
      {"name = 'Zoë'", "1"},
      {"name <> 'zoë'", "1"},
      {"name > 5", "INVALID"},
      {"'Infinity' > 1e99", "1"},
      {"born >= '2014-03-27:13:05:09.250000'", "1"},
      {"born < '2014-03-27'", "0"},
      {"GGS_TRANS_TIMESTAMP = '2026-07-01 10:00:00.028Z'", "1"},
      {"GGS_TRANS_TIMESTAMP = '2026-07-01 12:00:00.028'", "1"},
      {"nil = nil", "NULL"},
      {"nil OR 2", "1"},
      {"nil AND 0", "0"},
      {"nil AND 1", "NULL"},
      {"NOT nil", "NULL"},
      {"NOT id < 0", "1"},
  });
}

TEST_F(Functions, ChooseAndTest) {
  expect_results({
      {"@IF(id > 1, 'a', 1 / 0)", "'a'"},
      {"@IF(gone > 1, 'a', 'b')", "'b'"},
      {"@EVAL(0, 'a', id = 42, 'b', 'c')", "'b'"},
      {"@EVAL(0, 'a')", "MISSING"},
      {"@CASE(name, 'x', 1, 'Zoë', 2)", "2"},
      {"@CASE(id, 1, 'a')", "MISSING"},
      {"@CASE(nil, 1, 'a', 'other')", "'other'"},
      {"@CASE(nil, 1, 'a')", "NULL"},
      {"@CASE(gone, 1, 'a', 'other')", "MISSING"},
      {"@VALONEOF(name, 'x', nil, 'Zoë')", "1"},
      {"@VALONEOF(id, 1, 2)", "0"},
      {"@COLTEST(nil, PRESENT, MISSING)", "0"},
      {"@COLTEST(gone, null, missing)", "1"},
      {"@COLTEST(born, PRESENT)", "1"},
      {"@COLTEST(@NUMSTR(name), INVALID)", "1"},
      {"@COLSTAT(NULL)", "NULL"},
      {"@COLSTAT(MISSING)", "MISSING"},
      {"@COLSTAT(INVALID)", "INVALID"},
      {"@AFTER(id) - before.id", "1"},
      {"@BEFORE(price)", "MISSING"},
      {"@BEFOREAFTER(name)", "'Ann'"},
      {"@BEFOREAFTER(price)", "12.50"},
      {"\"Id\"", "42"},
      {"\"no such\"", "'no such'"},
  });
}

TEST_F(Functions, TextCountsCharacters) {
  expect_results({
      {"@STRCAT(name, id, ' ', price, '/', born)", "'Zoë  42 12.50/2014-03-27:13:05:09.25'"},
      {"@STRCAT('a', nil)", "NULL"},
      {"@STRCAT('', '')", "''"},
      {"@STRCAT('a', raw)", "x'610100'"},
      {"@STRNCAT('héllo', 2, 'world', 3)", "'héwor'"},
      {"@STREXT('aécdef', 2, 4)", "'écd'"},
      {"@STREXT('abc', 2, 99)", "'bc'"},
      {"@STREXT('abc', 5, 4)", "''"},
      {"@STREXT('abc', 0, 1)", "INVALID"},
      {"@STRFIND('abcab', 'ab', 2)", "4"},
      {"@STRFIND('éa', 'a')", "2"},
      {"@STRFIND('abc', 'x')", "0"},
      {"@STRSUB('a-b-c', '-', '+', 'c', 'Z', '', 'x')", "'a+b+Z'"},
      {"@STRLEN(name)", "5"},
      {"@STRUP(name)", "'ZOË  '"},
      {"@STRUP('a-z')", "'A-Z'"},
      {"@STRTRIM(' a b ')", "'a b'"},
      {"@STRLTRIM(' a ')", "'a '"},
      {"@STRRTRIM(' a ')", "' a'"},
      {"@STREQ(name, 'Zoë')", "1"},
      {"@STREQ(nil, 'a')", "NULL"},
      {"@STRCMP('JOHNSON', 'JONES')", "-1"},
      {"@STREQNULL(nil, nil)", "1"},
      {"@STREQNULL(nil, 'a')", "0"},
      {"@STRCMPNULL(nil, nil)", "0"},
      {"@STRCMPNULL('a', nil)", "1"},
      {"@STRNCMP('abX', 'abY', 2)", "0"},
      {"@NUMSTR('-001.50')", "-1.50"},
      {"@STRNUM(id, RIGHTZERO, 5)", "'00042'"},
      {"@STRNUM(-2.5, RIGHTZERO, 5)", "'-002.5'"},
      {"@STRNUM(id, RIGHT, 4)", "'  42'"},
      {"@STRNUM(id, LEFTSPACE, 4)", "'42  '"},
      {"@STRNUM(id, LEFT)", "'42'"},
      {"@STRNUM(12345, RIGHT, 2)", "'12345'"},
      {"@STRNUM(1, RIGHT, 1e12)", "INVALID"},
  });
  const ColumnType target{.family = ColumnType::Family::Text, .max_length = 4};
  EXPECT_EQ(result_of("@STRNUM(-7, RIGHTZERO)", &target), "'-007'");
  EXPECT_EQ(result_of("@HIGHVAL()", &target), "x'FFFFFFFF'");
}

TEST_F(Functions, BytesComeFromTheSourcesOwnEncoding) {
  expect_results({
      {"@BINARY(name)", "x'5A6FEB'"},
      {"@NUMBIN(raw)", "256"},
      {"@NUMBIN(@HIGHVAL(8))", "18446744073709551615"},
      {"@NUMBIN(@LOWVAL(9))", "INVALID"},
      {"@BINTOHEX('AB')", "'4142'"},
      {"@HEXTOBIN('41ff')", "x'41FF'"},
      {"@HEXTOBIN('4')", "INVALID"},
      {"@BINTOBASE64('12345')", "'MTIzNDU='"},
      {"@BASE64TOBIN('MTIz\\x0ANA==')", "x'31323334'"},
      {"@BASE64TOBIN('')", "x''"},
      {"@BASE64TOBIN('MT=z')", "INVALID"},
      {"@BASE64TOBIN('MTI')", "INVALID"},
      {"@OGG_SHA1('abc')", "x'A9993E364706816ABA3E25717850C26C9CD0D89D'"},
  });
}

TEST_F(Functions, DatesAreReadMergedAndWritten) {
  expect_results({
      {"@DATE('YYYY-MM-DD', 'DD/MM/YY', '27/03/14')", "'2014-03-27'"},
      {"@DATE('YYYY', 'YY', '50')", "'1950'"},
      {"@DATE('DDD DOWA DOW0 DOW1', 'YYYYMMDD', '20140327')", "'086 THU 4 5'"},
      {"@DATE(\"yyyy-mm-dd\", \"dd-mmm-yyyy\", '7-Apr-2014')", "'2014-04-07'"},
      {"@DATE('YYYY-MM-DD:HH:MI', 'CC', 19, 'YYMMDD', 50327, 'HHMI', 905)", "'1905-03-27:09:05'"},
      {"@DATE('MMM DD', 'YYYYDDD', '2024060')", "'FEB 29'"},
      {"@DATE('YYYYMMDDTHH:MI:SS.FFF', 'YYYY-MM-DD HH:MI:SS.FFFFFF', born)", "'20140327T13:05:09.250'"},
      {"@DATE('YYYY-MM-DD HH', 'YYYY-MM-DD', born)", "'2014-03-27 00'"},
      {"@DATE('HH:MI', 'YYYY-MM-DD HH:MI:SS', '2014-03-27:13:05:09.123456')", "'13:05'"},
      {"@DATE('SS.FFFFFF', 'SS.FFFFFF', '09.5')", "'09.500000'"},
      {"@DATE('JTSLCT', 'YYYY-MM-DD', '1970-01-01')", "210866760000000000"},
      {"@DATE('JTS', 'YYYY-MM-DD HH', '1970-01-01 01')", "210866760000000000"},
      {"@DATE('YYYY-MM-DD HH:MI:SS', 'JTS', @GETENV('JULIANTIMESTAMP'))", "'2026-07-01 12:01:30'"},
      {"@DATE('CDATE', 'YYYY-MM-DD HH:MI:SS', GGS_TRANS_TIMESTAMP)", "1782900000"},
      {"@DATE('JUL', 'YYYY-MM-DD', '2000-01-01')", "2451545"},
      {"@DATE('YYYY-MM-DD', 'JUL', 2451545)", "'2000-01-01'"},
      {"@DATE('YYYY-MM-DD', 'TTS', 8640000)", "'1975-01-01'"},
      {"@DATE('JTS', 'YYYY-MM-DD HH:MI', '2026-10-25 02:30')", "INVALID"},
      {"@DATE('YYYY', 'YYYYMMDD', '20230229')", "INVALID"},
      {"@DATE('YYYY', 'YYYYMMDD', '2023021')", "INVALID"},
      {"@DATE('YYYY', 'YYYYDDD', '2023366')", "INVALID"},
      {"@DATE('YYYY', 'YYYY-MM-DD', '2023-02-01 junk')", "INVALID"},
      {"@DATE('YYYY', 'JUL', 9223372036854775807)", "INVALID"},
      {"@DATE('YYYY', 'YYYY', nil)", "NULL"},
      {"@DATEDIFF('DD', '2020-01-01', '2020-01-31')", "30"},
      {"@DATEDIFF('DD', '2020-01-02 12:00', '2020-01-01')", "-1"},
      {"@DATEDIFF('ss', GGS_TRANS_TIMESTAMP, @DATENOW())", "90"},
      {"@DATEDIFF('SS', name, born)", "INVALID"},
      {"@DATENOW()", "2026-07-01 12:01:30"},
  });
}

TEST_F(Functions, GetenvDescribesTheChangeAndTheGroup) {
  expect_results({
      {"@GETENV('GGHEADER', 'OPTYPE')", "'PK UPDATE'"},
      {"@getenv(\"ggheader\", \"BeforeAfterIndicator\")", "'AFTER'"},
      {"@GETENV('GGHEADER', 'COMMITTIMESTAMP')", "2026-07-01 12:00:00.028000"},
      {"@STREXT(@GETENV('TRANSACTION', 'TIMESTAMP'), 1, 13)", "'2026-07-01 12'"},
      {"@GETENV('GGHEADER', 'TABLENAME')", "'SHOP.ORDERS'"},
      {"@GETENV('GGHEADER', 'TRANSACTIONINDICATOR')", "'WHOLE'"},
      {"@STRCAT(GGS_TRANS_RBA, ' ', GGS_OP_TYPE, ' ', GGS_BEFORE_AFTER_IND)", "'12 PK UPDATE AFTER'"},
      {"@GETENV('GGHEADER', 'LOGPOSITION') + @GETENV('GGHEADER', 'RECORDLENGTH')", "5080"},
      {"@GETENV('TRANSACTION', 'CSN')", "'7824137832'"},
      {"@GETENV('ORATRANSACTION', 'SCN') > 999", "1"},
      {"@GETENV('TRANSACTION', 'XID')", "'2.3.228025'"},
      {"@GETENV('RECORD', 'FILESEQNO') * 100000000000 + @GETENV('RECORD', 'FILERBA')", "700000001956"},
      {"@GETENV('RECORD', 'ROWID')", "'AAAR'"},
      {"@GETENV('LAG')", "90"},
      {"@GETENV('LAG', 'MSEC')", "90472"},
      {"@GETENV('LAG', 'MIN')", "1"},
      {"@GETENV('GGENVIRONMENT', 'GROUPNAME')", "'REP1'"},
      {"@GETENV('GGENVIRONMENT', 'PROCESSID')", fmt::format("'{}'", getpid())},
      {"@GETENV('DBENVIRONMENT', 'SERVERNAME')", "'db1'"},
      {"@GETENV('GGFILEHEADER', 'dbname')", "'ORCL'"},
      {"@GETENV('GGFILEHEADER', 'HOSTNAME')", "MISSING"},
      {"@GETENV('OSVARIABLE', 'REGION')", "'north'"},
      {"@GETENV('OSVARIABLE', 'TRAILKEEP_UNSET')", "MISSING"},
      {"@GETENV('LASTERR', 'DBERRNUM')", "MISSING"},
      {"@TOKEN('tkn-user')", "'scott'"},
      {"@TOKEN('other')", "MISSING"},
  });
  const LastError error{"23505", "duplicate key", "INSERT", true};
  last_error_ = &error;
  EXPECT_EQ(result_of("@STRCAT(@GETENV('LASTERR', 'ERRTYPE'), @GETENV('LASTERR', 'DBERRNUM'), "
                      "@GETENV('LASTERR', 'OPTYPE'), @GETENV('LASTERR', 'DBERRMSG'))"),
            "'DB23505INSERTduplicate key'");

  const DateTime commit = compile("GGS_TRANS_TIMESTAMP").evaluate(context()).as_date_time();
  EXPECT_EQ(commit.zone, DateTime::Zone::Implied);
  EXPECT_EQ(to_instant(commit), record_.commit_time);
}

}  // namespace
}  // namespace trailkeep::mapping
