// Sources whose text is not UTF-8.
#include "source_fixture.h"

namespace trailkeep::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Encoded : public Capture {
 protected:
  void encode_source(const char* encoding) const {
    fixture.db.exec("DROP DATABASE " + source.name());
    fixture.db.exec(fmt::format("CREATE DATABASE {} ENCODING '{}' LOCALE 'C' TEMPLATE template0",
                                source.name(), encoding));
    on_both(R"(CREATE TABLE t (id int PRIMARY KEY, "é" text); CREATE TABLE other (id int PRIMARY KEY))");
  }
  void store(int id, const char* hex) const {
    source.exec(
        fmt::format("INSERT INTO t VALUES ({}, convert_from('\\x{}', getdatabaseencoding()))", id, hex));
  }
  void map_with(const std::string& keys) { fixture.yaml(keys + "maps:\n" + kReplica + kHistory); }
  Lines texts() const { return fixture.rows(R"(SELECT "é" FROM t ORDER BY id)"); }
};

TEST_F(Encoded, BytesThatAreNotUtf8StopNoExtract) {
  encode_source("SQL_ASCII");
  store(1, "636166c3a9");
  carry_over();
  store(2, "636166e9");
  source.exec("INSERT INTO other VALUES (1)");
  ASSERT_THAT(extract(), succeeds());
  const Outcome stopped = fixture.run();
  EXPECT_THAT(stopped, fails(errors::kBadCharacter, {"public.t", "column é"}));
  EXPECT_THAT(stopped.err, Not(HasSubstr("caf")));
  map_with("replacebadchar: substitute '?'\n");
  EXPECT_THAT(fixture.run(), succeeds());
  EXPECT_EQ(texts(), (Lines{"café", "caf?"}));
  expect_equal("other");
}

TEST_F(Encoded, SourcecharsetSaysWhatTheBytesMean) {
  encode_source("SQL_ASCII");
  map_with("sourcecharset: ISO-8859-1\n");
  store(1, "636166e9");
  carry_over();
  store(2, "e974e9");
  carry_over();
  EXPECT_EQ(texts(), (Lines{"café", "été"}));
  EXPECT_THAT(fixture.call({"verify"}, {"--against-trail"}), succeeds());
}

TEST_F(Encoded, ANameThatIsNotUtf8HoldsUpOnlyItsTable) {
  encode_source("SQL_ASCII");
  carry_over();
  source.exec(R"(DO $$ BEGIN
    EXECUTE format('CREATE TABLE odd (%I int PRIMARY KEY)', convert_from('\xe9', 'SQL_ASCII'));
    EXECUTE format('CREATE TYPE mood AS ENUM (''a'', %L)', convert_from('\xe9', 'SQL_ASCII')); END $$;
    ALTER TABLE other ADD m mood; INSERT INTO t VALUES (1, 'fine'))");
  for (int start = 0; start < 2; ++start) EXPECT_THAT(extract(), fails(errors::kNotReady, {"public.odd"}));
  EXPECT_THAT(dump(), HasSubstr("fine"));
}

TEST_F(Encoded, ACharacterWithNoEquivalentIsLeftToTheApplier) {
  encode_source("WIN1252");
  map_with("replacebadchar: substitute '?'\n");
  store(1, "80e9815c");
  carry_over();
  store(2, "80e9815c");
  carry_over();
  EXPECT_EQ(texts(), Lines(2, "€é?\\"));
}

TEST_F(Encoded, WideCharactersArriveAsTheSourceConvertsThem) {
  encode_source("EUC_JP");
  store(1, "a1c1618eb18fabb1c6fc");
  carry_over();
  store(2, "a1c1618eb18fabb1c6fc");
  carry_over();
  EXPECT_EQ(texts(), source.rows(R"(SELECT "é" FROM t ORDER BY id)"));
}

}  // namespace
}  // namespace trailkeep::test
