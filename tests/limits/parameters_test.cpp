#include <fmt/core.h>

#include "limits/capped.h"

namespace trailkeep::test {
namespace {

struct LargeFile {
  std::string text;
  std::string refusal;  // empty if it is just below a limit
};

const std::string kPrmMap = "MAP a.b, TARGET c.d";
const std::string kYamlMap = "maps:\n- source: a.b\n  target: c.d\n";
// An expression of 2,000 words, each of which is kept.
const std::string kLongSum = times(999, "a+") + "-a";

// The path is long, since each word knows its file.
void expect_verdicts(const Scratch& folder, const std::string& name, const std::string& start,
                     const std::vector<LargeFile>& files) {
  for (const auto& [text, refusal] : files) {
    const std::string path = folder.write(std::string(200, 'd') + "/" + name, start + text);
    Outcome outcome = run_capped({program_path("trailkeep"), "check", "--syntax-only", path}, folder.path());
    outcome.out.resize(std::min<size_t>(outcome.out.size(), 1000));
    EXPECT_THAT(outcome, exits(refusal.empty() ? 0 : 78, {refusal})) << text.substr(0, 100);
  }
}

TEST(Limits, OfAPrmFile) {
  const Scratch folder;
  folder.write("empty", "");
  folder.write("large", times(4000, "--" + std::string(1000, '-') + "\n"));
  folder.write("loop", "OBEY loop");
  for (int i = 0; i < 16; ++i) folder.write(fmt::format("deep{}", i), fmt::format("OBEY deep{}", i + 1));
  folder.write("deep16", "");
  const std::string map = kPrmMap + ";\n";
  const std::string sum_map = "MACRO #m BEGIN " + kPrmMap + ", WHERE (" + kLongSum + "); END;\n";
  const auto nested = [](size_t depth) { return numbered(depth, "MACRO #m{1} BEGIN #m{0} END;\n"); };
  const auto where = [](const std::string& condition) { return kPrmMap + ", WHERE (" + condition + ");"; };
  const auto query = [](const std::string& sql, const std::string& value) {
    return fmt::format(", SQLEXEC (ID q, QUERY '{}', PARAMS (a = {}))", sql, value);
  };
  expect_verdicts(
      folder, "r.prm", "REPLICAT r\n",
      {{times(4 << 20, " "), "larger than the limit"},
       {"OBEY /dev/zero", "larger than the limit"},
       {"OBEY loop", "includes itself"},
       {map + "OBEY deep1", ""},
       {"OBEY deep0", "nest more than 16"},
       {map + times(10'000, "OBEY empty\n"), ""},
       {times(10'001, "OBEY empty\n"), "more than 10000 files"},
       {times(5, "OBEY large\n"), "exceed 16 MiB"},
       {"MACRO #m0 BEGIN END;\n" + nested(31) + "#m31\n" + map, ""},
       {"MACRO #m0 BEGIN END;\n" + nested(32) + "#m32", "nest more than 32"},
       {"MACRO #m0 BEGIN ; END;\n" + numbered(30, "MACRO #m{1} BEGIN #m{0} #m{0} END;\n") + "#m30",
        "1000000 words"},
       {"MACRO #m BEGIN #m " + times(90'000, ",") + " END;\n#m", "200000 words at once"},
       {"MACRO #m PARAMS (#a) BEGIN " + times(999, "#a ") + "END;\n#m(" + times(90'000, "+") + ")",
        "words at once"},
       {numbered(40, "MACRO #m{0} BEGIN " + times(90'000, ",") + " END;\n"), "200000 words in all"},
       {sum_map + times(480, "#m\n"), ""},
       {sum_map + times(100'000, "#m\n"), "1000000 words"},
       {kPrmMap + times(100'000, ",") + ";", "more than 100000 words"},
       {kPrmMap + ", COLMAP (" + numbered(24'000, "c{0} = 1,") + ");", ""},
       {numbered(50'000, "MAP a.b{0}, TARGET c.d{0};\n"), ""},
       {times(50'001, map), "at most 50000 maps"},
       {where(times(98, "(") + "a" + times(98, ")")), ""},
       {where(times(40'000, "(") + "a" + times(40'000, ")")), "nests more than 100"},
       {where(times(1999, "a+") + "a"), ""},
       {where(times(40'000, "a+") + "a"), "more than 2000 operators"},
       {numbered(1001, "REPERROR ({1}, IGNORE)\n"), "at most 1000 error rules"},
       {numbered(1000, "REPERROR ({1}, IGNORE)\n") + times(50'000, map), "exceed 32 MiB"},
       {numbered(1001, "COLMATCH NAMES a{0} = b\n"), "over 1000 names"},
       {"COLMATCH PREFIX " + times(100'000, "a") + "\n" + times(50'000, map), "exceed 32 MiB"},
       {"SOURCECATALOG " + times(100'000, "a") + "\n" + times(50'000, "MAPEXCLUDE a.b\n"), "exceed 32 MiB"},
       {kPrmMap + numbered(101, ", SQLEXEC (SPNAME p{0}, NOPARAMS)") + ";", "at most 100 SQLEXECs"},
       {kPrmMap + query(times(1000, ":a "), "1") + ";", ""},
       {kPrmMap + query(times(1001, ":a "), "1") + ";", "at most 1000 placeholders"},
       {kPrmMap + query(times(1000, ":a "), kLongSum) + ";", "repeats too long a parameter"}});
}

TEST(Limits, OfAYamlFile) {
  const std::string sum_map = "maps:\n- &m {source: a.b, target: c.d, where: " + kLongSum + "}\n";
  expect_verdicts(Scratch(), "g.yaml", "group: g\n",
                  {{"maps:\n" + numbered(49'000, "- source: a.b{0}\n  target: c.d{0}\n"), ""},
                   {"maps: [" + numbered(48'000, "{{source: a.b{0}, target: c.d{0}}},") + "]", ""},
                   {kYamlMap + "  keycols: [" + times(249'000, "a,") + "]", ""},
                   {kYamlMap + "  keycols: [" + times(2'000'000, "a,") + "]", "exceeds 250000 values"},
                   {kYamlMap + "  colmap:\n" + numbered(120'000, "    c{0}: 1\n"), ""},
                   {"maps:\n- {source: a.b, target: c.d, keycols: [" + times(95'000, "a,") + "]}", ""},
                   {"maps:\n- [\"]\"," + times(2'000'000, "a,") + "]", "more than 200000 words"},
                   {"maps:\n- {" + times(2'000'000, "a,") + "}", "more than 200000 words"},
                   {"maps:\n- " + times(4'000'000, "["), "more than 200000 words"},
                   {"maps: " + times(100, "[") + times(100, "]"), "nests more than 32"},
                   {"maps:\n" + times(100'000, "- "), "nests more than 32"},
                   {"maps: &self [*self]", "inside its own anchor"},
                   {"a0: &a0 x\n" + numbered(30, "a{1}: &a{1} [*a{0}, *a{0}]\n"), "exceeds 250000 values"},
                   {"a: &a " + times(1 << 20, "a") + "\nb: [" + times(1000, "*a,") + "]", "16 MiB"},
                   {sum_map + times(480, "- *m\n"), ""},
                   {sum_map + times(8000, "- *m\n"), "1000000 words"},
                   {"source: postgresql://db\ntrail: tr\ntables: [" + times(50'000, "a.b,") + "]\ntokens:\n" +
                        numbered(50'000, "  t{0}: 1\n"),
                    "exceed 32 MiB"},
                   {"listen: 1\ntls: {certificate: a, key: b, ca: c}\ntrails:\n" +
                        numbered(1001, "- {{trail: t{0}, client: c}}\n"),
                    "at most 1000 trails"}});
}

}  // namespace
}  // namespace trailkeep::test
