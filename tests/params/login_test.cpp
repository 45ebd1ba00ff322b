#include <cstdlib>

#include "loading.h"

namespace trailkeep::params {
namespace {

using Logins = Loading;
const std::string kLastMap = "\nMAP a.b, TARGET c.d;";

std::string login_of(const ReplicatSpec& group) {
  return group.target.url + "|" + group.target.user + "|" + group.target.password;
}

TEST_F(Logins, GiveATarget) {
  const std::pair<std::string, std::string> cases[] = {
      {"TARGETDB dw@db1:3307, USERID gg, PASSWORD a'b--c#&", "mysql://db1:3307/dw|gg|a'b--c#&"},
      {"DBOPTIONS HOST db1, CONNECTIONPORT 3307\nTARGETDB dw\nUSERID gg,\nPASSWORD \"a b,c\";",
       "mysql://db1:3307/dw|gg|a b,c"},
      {"TARGETDB pgdsn USERID gg PASSWORD password", "postgresql://?service=pgdsn|gg|password"},
      {"TARGETDB postgresql://db/dw?sslmode=require", "postgresql://db/dw?sslmode=require||"},
      {"USERID c##gg@pdb1, PASSWORD p;", "postgresql://?service=pdb1|c##gg|p"},
      {"USERID gg/p@pdb1 SYSDBA", "postgresql://?service=pdb1|gg|p"},
      {"SETENV (PW = 'x y')\nUSERID gg, PASSWORD ?PW", "|gg|x y"},
      {"USERIDALIAS dw DOMAIN OracleGoldenGate", "postgresql://?service=dw||"},
      {"USERID gg@pdb1, PASSWORD AACAAA AES128 ENCRYPTKEY k1", "||"},
      {"TARGETDB LIBFILE libggjava.so SET property=dirprm/kafka.props", "||"},
  };
  for (const auto& [text, login] : cases) {
    const ReplicatSpec group = prm(text + kLastMap);
    EXPECT_EQ(login_of(group), login) << text;
    if (group.target.url.empty()) {
      EXPECT_THAT(group.notes, testing::Contains(HasSubstr("give --target"))) << text;
    }
    EXPECT_EQ(login_of(load_replicat(real_files(), "r.prm", {.target_url = "sqlite:x"})), "sqlite:x||");
  }
}

TEST_F(Logins, AnAliasNamesASystemdCredential) {
  write("credentials/dw", "postgresql://gg:hunter2@db/dw\n");
  write("credentials/bare", "hunter2\n");
  setenv("CREDENTIALS_DIRECTORY", (folder_ / "credentials").c_str(), 1);
  const ReplicatSpec group = prm("USERIDALIAS dw" + kLastMap);
  EXPECT_EQ(login_of(group), "postgresql://gg:hunter2@db/dw||");
  EXPECT_THAT(to_yaml(group), Not(HasSubstr("hunter2")));
  EXPECT_EQ(login_of(load("g.yaml", to_yaml(group))), login_of(group));
  EXPECT_THAT(refusal("r.prm", "REPLICAT r\nUSERIDALIAS bare" + kLastMap),
              HasSubstr("must hold the target's URL"));
  EXPECT_THAT(refusal("r.prm", "REPLICAT r\nUSERIDALIAS ../x" + kLastMap), HasSubstr("an alias is made of"));
  unsetenv("CREDENTIALS_DIRECTORY");
}

TEST_F(Logins, NoMessageQuotesAPassword) {
  for (const std::string text :
       {"USERID gg, PASWORD hunter2", "USERID gg hunter2", "USERD gg, PASSWORD hunter2",
        "USERID gg, PASSWORD x hunter2", "USERID gg/x;hunter2", "USERID gg, PASSWORD \"hunter2",
        "USERID gg, PASSWORD ?hunter2", "MAP a.b, TARGET c.d\nPASSWORD hunter2",
        "MAP a.b, TARGET c.d, COLMAP (a =\nPASSWORD hunter2);", "BATCHSQL &\nUSERID gg, PASSWORD hunter2",
        "DBOPTIONS DECRYPTPASSWORD x hunter2", "SETENV (PGPASSWORD hunter2)",
        "MACRO #in PARAMS (#p) BEGIN USERID gg, PASSWORD #p END;\n#in(x;hunter2)"}) {
    EXPECT_THAT(refusal("r.prm", fmt::format("REPLICAT r\n{}{}", text, kLastMap)),
                testing::AllOf(HasSubstr("r.prm:"), Not(HasSubstr("hunter2"))))
        << text;
  }
  for (const std::string text :
       {"target postgresql://u:hunter2@h/d: x", "target=postgresql://u:hunter2@h/d\nx: y",
        "password: \"\\hunter2\"", "password: *hunter2", "password: [hunter2]",
        "maps: [{source: a, target: 'postgresql://u:hunter2@h/d'}]"}) {
    EXPECT_THAT(refusal("g.yaml", "group: g\n" + text),
                testing::AllOf(HasSubstr("g.yaml:"), Not(HasSubstr("hunter2"))))
        << text;
  }
}

TEST_F(Logins, YamlAndNotesLeavePasswordsOut) {
  ReplicatSpec group =
      prm("SETENV (PGPASSWORD=hunter2)\nSETENV (P=hunter2)\nDBOPTIONS DECRYPTPASSWORD hunter2\n"
          "USERID gg@dw, PASSWORD ?P" +
          kLastMap);
  const std::pair<std::string, std::string> urls[] = {
      {"postgresql://u:hunter2@h:5432/d", "postgresql://u@h:5432/d"},
      {"postgresql://u:a/b?c@hunter2@h/d", "postgresql://u@h/d"},
      {"postgresql://h:5432/d?password=hunter2&user=a@b", "postgresql://h:5432/d?user=a@b"},
      {"postgresql://h/d?a=b&sslpassword=hunter2&password=hunter2", "postgresql://h/d?a=b"},
      {"postgresql://h/d?%70assword=hunter2", "postgresql://h/d"},
      {"host=h password=hunter2", ""},
  };
  for (const auto& [url, shown] : urls) {
    group.target.url = url;
    EXPECT_THAT(to_yaml(group), Not(HasSubstr("hunter2"))) << url;
    EXPECT_EQ(load("g.yaml", to_yaml(group)).target.url, shown);
  }
}

}  // namespace
}  // namespace trailkeep::params
