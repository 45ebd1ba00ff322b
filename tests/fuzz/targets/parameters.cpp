// A YAML or .prm file. A second part is the file that it may include, or name under `prm:`.
#include <cstdlib>

#include "fuzz/target.h"
#include "support/scratch.h"
#include "trailkeep/params/load.h"

namespace trailkeep::fuzz {
namespace {

void read_parameters(std::string_view input) {
  setenv("CREDENTIALS_DIRECTORY", "credentials", 1);
  const std::vector<std::string_view> parts = parts_of(input);
  const std::string name = parts.front().find("group:") == std::string_view::npos ? "g.prm" : "g.yaml";
  GivenFiles files;
  files.contents = {{name, parts.front()}, {"rship.prm", parts.back()}};
  const auto loaded = params::load_group(files, name);
  if (loaded->role() != params::Role::Replicat) return;
  const params::ReplicatSpec& group = *loaded->as<params::ReplicatSpec>();
  const std::string converted = params::to_yaml(group);
  files.contents = {{"g.yaml", converted}};
  must_accept("a converted file", [&] { params::load_group(files, "g.yaml"); });
}

constexpr const char* kWithMacros = R"(CHARSET UTF-8
REPLICAT r
SETENV (TZ = 'Europe/Paris')
SETENV (SCHEMA = "dw")
TARGETDB dw@db:3306, USERID gg, PASSWORD "a b"
SOURCEDEFS dirdef\a.def OVERRIDE
BEGIN 2026-03-27 14:30
DEFERAPPLYINTERVAL 5 MINUTES
REPORTCOUNT EVERY 10000 RECORDS, RATE
REPLACEBADCHAR SUBSTITUTE ? NOWARNING
COLMATCH NAMES a = b
MAPEXCLUDE SHOP.TMP_*
INCLUDE rship.prm
MAP SHOP.ORDERS #rest (dw, {id, "Line"}, #audit ()) -- a comment
MAP "Shop".T?, TARGET dw.*, INSERTALLRECORDS, WHERE (a <> @NULL AND b > 1.5), &
  FILTER (ON UPDATE, @RANGE (1, 2), RAISEERROR 21000), REPERROR (DEFAULT, TRANSABORT MAXRETRIES 3),
  SQLEXEC (ID city, QUERY 'select name from c where zip = :zip', PARAMS (zip = z), ERROR RAISE),
  MAPEXCEPTION (TARGET dw.failed, COLMAP (USEDEFAULTS, why = @GETENV ('LASTERR', 'DBERRMSG')));

<next>
MACRO #audit BEGIN
op = @GETENV ('GGHEADER', 'OPTYPE')
END;
MACRO #rest PARAMS (#schema, #keys, #more) BEGIN
, TARGET #schema.t, KEYCOLS (#keys), COLMAP (USEDEFAULTS, #more);
END;
)";

std::vector<std::string> parameter_seeds() {
  const auto text_of = [](const char* name) { return test::contents_of(test::source_path(name)); };
  GivenFiles files;
  files.contents = {{"g.prm", parts_of(kWithMacros).front()}, {"rship.prm", parts_of(kWithMacros).back()}};
  return {kWithMacros,
          params::to_yaml(params::load_replicat(files, "g.prm")),
          text_of("config/orders.yaml"),
          text_of("config/rship.prm"),
          text_of("config/replicat.yaml").append(kNextPart) + text_of("config/rship.prm"),
          text_of("docker/shop.yaml"),
          "group: g\nmaps:\n  - &first {source: a.b, target: c.d, keycols: [id]}\n  - {<<: *first}\n",
          "group: c\nlisten: 7809\ntls: {certificate: a, key: b, ca: c}\ntrails: [{trail: t, client: s}]\n",
          "EXTRACT e\nSOURCEDB shop\nEXTTRAIL dirdat/tr\nTABLE s.*, TOKENS (who = 'me');\n",
          "EXTRACT p\nPASSTHRU\nRMTHOST dw, MGRPORT 7809, COMPRESS\nRMTTRAIL ./in/rt\nTABLE shop.*;\n"};
}

const bool kHasParameters = add_target({"parameters", parameter_seeds, read_parameters});

}  // namespace
}  // namespace trailkeep::fuzz
