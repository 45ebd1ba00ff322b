// The files of an Extract and of a data pump, which both begin with EXTRACT.

#include "expression_syntax.h"
#include "login.h"
#include "phrases.h"
#include "prm/housekeeping.h"
#include "prm/statements.h"
#include "producer.h"
#include "service.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

constexpr uint16_t kUsualCollectorPort = 7809;

struct ProducerDraft {
  Draft& draft;
  TableList selected;
  TableSelection next_table;
};

void read_table_tokens(Tokens& tokens, TableSelection& table) {
  tokens.expect("(");
  while (tokens.more_in_brackets()) {
    std::string name = tokens.bare("a token's name", "=,()");
    tokens.expect("=");
    table.tokens.push_back({std::move(name), read_expression(tokens)});
  }
}

void read_table_statement(Tokens& tokens, ProducerDraft& into) {
  TableSelection table = into.next_table;
  table.location = tokens.place();
  table.name = tokens.table();
  while (tokens.more()) {
    if (!tokens.accept("TOKENS")) tokens.expected("TOKENS or ; since rows and columns are chosen by a MAP");
    read_table_tokens(tokens, table);
  }
  into.selected.tables.push_back(std::move(table));
}

void read_remote_host(Tokens& tokens, ProducerDraft& into) {
  if (!into.draft.pump.collector.host.empty()) refuse(tokens.place(), "a pump has one RMTHOST");
  into.draft.pump.collector = {tokens.bare("a host"), kUsualCollectorPort};
  while (tokens.more()) {
    if (tokens.accept("MGRPORT") || tokens.accept("PORT")) {
      into.draft.pump.collector.port = static_cast<uint16_t>(tokens.count("a port", 1, UINT16_MAX));
    } else if (tokens.accept("COMPRESS")) {
      into.draft.pump.compress = true;
    } else {
      tokens.expected("MGRPORT or COMPRESS");
    }
  }
}

void read_own_trail(Tokens& tokens, ProducerDraft& into) {
  if (!into.draft.group.trail.empty()) refuse(tokens.place(), "a group has one EXTTRAIL");
  into.draft.group.trail = read_path(tokens);
  if (tokens.more() && tokens.accept("MEGABYTES"))
    into.draft.extract.file_bytes = read_size(tokens, kMegabyteShift);
}

void read_remote_trail(Tokens& tokens, ProducerDraft& into) {
  if (!into.draft.pump.remote_trail.empty()) refuse(tokens.place(), "a pump has one RMTTRAIL");
  into.draft.pump.remote_trail = remote_name(read_path(tokens));
}

void read_group_name(Tokens& tokens, ProducerDraft& into) {
  const Location& place = tokens.place();
  if (!into.draft.group.name.empty()) refuse(place, "a file describes one group");
  into.draft.group.name = checked_group_name(tokens.bare("the group's name"), place);
}

constexpr Keyword<void (*)(Tokens&, ProducerDraft&)> kProducerParameters[] = {
    {"EXTRACT", read_group_name},
    {"EXTTRAIL", read_own_trail},
    {"TABLE", read_table_statement},
    {"RMTHOST", read_remote_host},
    {"RMTTRAIL", read_remote_trail},
    {"TABLEEXCLUDE",
     [](Tokens& tokens, ProducerDraft& into) { into.selected.excluded_tables.push_back(tokens.table()); }},
    {"PASSTHRU", [](Tokens&, ProducerDraft& into) { into.draft.role = Role::Pump; }},
    {"GETTRUNCATES", [](Tokens&, ProducerDraft& into) { into.next_table.get_truncates = true; }},
    {"IGNORETRUNCATES", [](Tokens&, ProducerDraft& into) { into.next_table.get_truncates = false; }},
    {"GETUPDATEBEFORES", [](Tokens&, ProducerDraft& into) { into.next_table.get_update_befores = true; }},
    {"LOGALLSUPCOLS", [](Tokens&, ProducerDraft& into) { into.next_table.get_update_befores = true; }},
    {"IGNOREUPDATEBEFORES", [](Tokens&, ProducerDraft& into) { into.next_table.get_update_befores = false; }},
};

void settle_role(ProducerDraft& read, const Location& start) {
  const PumpSpec& pump = read.draft.pump;
  Role& role = read.draft.role;
  if (role != Role::Pump && pump.collector.host.empty() && pump.remote_trail.empty()) {
    role = Role::Extract;
    if (read.selected.tables.empty()) refuse(start, "the file has no TABLE");
    return;
  }
  role = Role::Pump;
  if (pump.collector.host.empty() || pump.remote_trail.empty())
    refuse(start, "a pump needs both RMTHOST and RMTTRAIL");
  for (const TableSelection& table : read.selected.tables) {
    if (!table.tokens.empty()) refuse(table.location, "a pump copies a trail as it is, so it adds no TOKENS");
  }
}

bool names_an_extract(FileSystem& files, const std::string& path, std::string_view bytes) {
  const std::map<std::string, std::string> no_variables;
  Statements statements(files, path, bytes, no_variables);
  const std::optional<Tokens> first = statements.next();
  return first && first->peek().is("EXTRACT");
}

}  // namespace

bool load_producer_prm(FileSystem& files, const std::string& path, std::string_view bytes, Draft& draft) {
  if (!names_an_extract(files, path, bytes)) return false;
  draft.group.state_dir = default_state_dir(path, "dirchk");
  draft.pump.compress = false;
  ProducerDraft read{draft};
  Statements statements(files, path, bytes, draft.group.environment);
  while (auto tokens = statements.next()) {
    if (const auto* parameter = tokens->accept_one_of(kProducerParameters)) {
      parameter->meaning(*tokens, read);
    } else if (!read_login(*tokens, draft.login, LoginTo::Source) && !read_housekeeping(*tokens, draft)) {
      std::vector<std::string_view> words = {"SOURCEDB", "USERID", "USERIDALIAS"};
      append_words(words, kProducerParameters);
      tokens->unknown("parameter of an extract or a pump", words);
    }
    tokens->expect_end();
  }
  settle_role(read, {path, 1, 1});
  (draft.role == Role::Pump ? draft.pump.selected : draft.extract.selected) = std::move(read.selected);
  return true;
}

}  // namespace trailkeep::params
