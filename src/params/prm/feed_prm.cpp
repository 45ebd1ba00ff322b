// The files of an Extract and of a data pump, which both begin with EXTRACT.

#include "expression_syntax.h"
#include "feed.h"
#include "login.h"
#include "phrases.h"
#include "prm/housekeeping.h"
#include "prm/statements.h"
#include "service.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

constexpr uint16_t kUsualCollectorPort = 7809;

struct FeedDraft {
  Draft& draft;
  FeedSpec feed{.compress = false};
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

void read_table_statement(Tokens& tokens, FeedDraft& into) {
  TableSelection table = into.next_table;
  table.location = tokens.place();
  table.name = tokens.table();
  while (tokens.more()) {
    if (!tokens.accept("TOKENS")) tokens.expected("TOKENS or ; since rows and columns are chosen by a MAP");
    read_table_tokens(tokens, table);
  }
  into.feed.tables.push_back(std::move(table));
}

void read_remote_host(Tokens& tokens, FeedDraft& into) {
  if (!into.feed.collector.host.empty()) refuse(tokens.place(), "a pump has one RMTHOST");
  into.feed.collector = {tokens.bare("a host"), kUsualCollectorPort};
  while (tokens.more()) {
    if (tokens.accept("MGRPORT") || tokens.accept("PORT")) {
      into.feed.collector.port = static_cast<uint16_t>(tokens.count("a port", 1, UINT16_MAX));
    } else if (tokens.accept("COMPRESS")) {
      into.feed.compress = true;
    } else {
      tokens.expected("MGRPORT or COMPRESS");
    }
  }
}

void read_own_trail(Tokens& tokens, FeedDraft& into) {
  if (!into.draft.group.trail.empty()) refuse(tokens.place(), "a group has one EXTTRAIL");
  into.draft.group.trail = read_path(tokens);
  if (tokens.more() && tokens.accept("MEGABYTES")) into.feed.file_bytes = read_size(tokens, kMegabyteShift);
}

void read_remote_trail(Tokens& tokens, FeedDraft& into) {
  if (!into.feed.remote_trail.empty()) refuse(tokens.place(), "a pump has one RMTTRAIL");
  into.feed.remote_trail = remote_name(read_path(tokens));
}

void read_feed_name(Tokens& tokens, FeedDraft& into) {
  const Location& place = tokens.place();
  if (!into.draft.group.name.empty()) refuse(place, "a file describes one group");
  into.draft.group.name = checked_group_name(tokens.bare("the group's name"), place);
}

constexpr Keyword<void (*)(Tokens&, FeedDraft&)> kFeedParameters[] = {
    {"EXTRACT", read_feed_name},
    {"EXTTRAIL", read_own_trail},
    {"TABLE", read_table_statement},
    {"RMTHOST", read_remote_host},
    {"RMTTRAIL", read_remote_trail},
    {"TABLEEXCLUDE",
     [](Tokens& tokens, FeedDraft& into) { into.feed.excluded_tables.push_back(tokens.table()); }},
    {"PASSTHRU", [](Tokens&, FeedDraft& into) { into.draft.group.role = GroupSpec::Role::Pump; }},
    {"GETTRUNCATES", [](Tokens&, FeedDraft& into) { into.next_table.get_truncates = true; }},
    {"IGNORETRUNCATES", [](Tokens&, FeedDraft& into) { into.next_table.get_truncates = false; }},
    {"GETUPDATEBEFORES", [](Tokens&, FeedDraft& into) { into.next_table.get_update_befores = true; }},
    {"LOGALLSUPCOLS", [](Tokens&, FeedDraft& into) { into.next_table.get_update_befores = true; }},
    {"IGNOREUPDATEBEFORES", [](Tokens&, FeedDraft& into) { into.next_table.get_update_befores = false; }},
};

void check_feed_is_whole(FeedDraft& read, const Location& start) {
  const FeedSpec& feed = read.feed;
  GroupSpec::Role& role = read.draft.group.role;
  if (role != GroupSpec::Role::Pump && feed.collector.host.empty() && feed.remote_trail.empty()) {
    role = GroupSpec::Role::Extract;
    if (feed.tables.empty()) refuse(start, "the file has no TABLE");
    return;
  }
  role = GroupSpec::Role::Pump;
  if (feed.collector.host.empty() || feed.remote_trail.empty())
    refuse(start, "a pump needs both RMTHOST and RMTTRAIL");
  for (const TableSelection& table : feed.tables) {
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

bool load_feed_prm(FileSystem& files, const std::string& path, std::string_view bytes, Draft& draft) {
  if (!names_an_extract(files, path, bytes)) return false;
  draft.group.state_dir = default_state_dir(path, "dirchk");
  FeedDraft read{draft};
  Statements statements(files, path, bytes, draft.group.environment);
  while (auto tokens = statements.next()) {
    if (const auto* parameter = tokens->accept_one_of(kFeedParameters)) {
      parameter->meaning(*tokens, read);
    } else if (!read_login(*tokens, draft.login, true) && !read_housekeeping(*tokens, draft)) {
      std::vector<std::string_view> words = {"SOURCEDB", "USERID", "USERIDALIAS"};
      append_words(words, kFeedParameters);
      tokens->unknown("parameter of an extract or a pump", words);
    }
    tokens->expect_end();
  }
  check_feed_is_whole(read, {path, 1, 1});
  draft.group.feed = std::make_shared<FeedSpec>(std::move(read.feed));
  return true;
}

}  // namespace trailkeep::params
