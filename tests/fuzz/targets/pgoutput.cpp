// The messages of PostgreSQL's pgoutput, into a trail. A real server gives the seeds, and has the catalog.
#include <fmt/format.h>

#include "capture/decoder.h"
#include "fuzz/target.h"
#include "servers/database.h"
#include "trailkeep/base/text.h"
#include "trailkeep/params/load.h"

namespace trailkeep::fuzz {
namespace {

constexpr const char* kSourceSchema = R"(
  CREATE DOMAIN code AS varchar(4);
  CREATE TABLE item (id int PRIMARY KEY, ok bool, n numeric, f float4, d float8, b bytea, c char(3));
  CREATE TABLE visit (day date, hour time, seen timestamp, sent timestamptz, big int8, code code);
  ALTER TABLE visit REPLICA IDENTITY FULL;
  CREATE PUBLICATION everything FOR ALL TABLES)";

constexpr const char* kSourceTransactions[] = {
    R"(INSERT INTO item VALUES (1, true, -1.50, 0.1, 'NaN', '\x00ff', 'é'); UPDATE item SET id = 2, n = NULL)",
    "UPDATE item SET ok = false; DELETE FROM item; TRUNCATE item",
    "INSERT INTO visit VALUES ('2026-03-01', '10:00:00.5', '2026-03-01 10:00', 'infinity', -1, 'ab')",
    "UPDATE visit SET sent = '2026-03-01 10:00:00.028+02'; DELETE FROM visit"};

struct Publisher {
  Publisher() {
    database.exec(kSourceSchema);
    group = params::with_role<params::ExtractSpec>(params::load_group(
        real_files(),
        folder.write("e.yaml",
                     fmt::format("group: e\nsource: {}\ntrail: tr\ntables: [public.*]\n", database.url()))));
    source.emplace(group, worker);
    for (const capture::Row& row : source->sql.query("SELECT relid, relname FROM pg_stat_user_tables")) {
      const auto id = static_cast<capture::TableId>(std::stoul(row[0]));
      state.tables[id] = {"public", row[1]};
      state.gaps[id] = "so that the catalog is not scanned for each input";
    }
  }

  test::Server server{test::Engine::PostgreSql, {"wal_level=logical"}};
  test::Database database{server};
  test::Scratch folder;
  params::ExtractSpec group;
  trail::WorkerControl worker;
  std::optional<capture::Source> source;
  capture::State state;
};

Publisher& publisher() {
  static Publisher ours;
  return ours;
}

params::ExtractSpec group_in(const test::Scratch& folder) {
  params::ExtractSpec group = publisher().group;
  group.trail = folder / "tr";
  group.state_dir = folder.path();
  return group;
}

// One serves many inputs, as it does many transactions, since it asks the server about each new type.
struct DecodingSession {
  test::Scratch folder;
  params::ExtractSpec group = group_in(folder);
  capture::Journal journal{group, publisher().state, publisher().worker};
  capture::CatalogMonitor catalog_monitor{group, *publisher().source, journal, publisher().worker};
  capture::Decoder decoder{group, publisher().source->sql, journal, catalog_monitor};
  int inputs_left = 5000;
};

void read_messages(std::string_view input) {
  publisher();  // it must outlive the session
  static std::optional<DecodingSession> session;
  if (!session || --session->inputs_left == 0) session.emplace();
  if (session->journal.is_in_transaction()) session->journal.commit();
  session->journal.state.lsn = 0;
  // A copy of its own, so that reading past a message's end is seen.
  for (const std::string_view message : parts_of(input)) {
    const std::vector<char> copy(message.begin(), message.end());
    session->decoder.take({copy.data(), copy.size()});
  }
}

std::vector<std::string> sent_messages() {
  capture::Connection& sql = publisher().source->sql;
  sql.query("SELECT FROM pg_create_logical_replication_slot('seeds', 'pgoutput')");
  std::vector<std::string> seeds;
  for (const char* transaction : kSourceTransactions) {
    publisher().database.exec(std::string("SET synchronous_commit = on; ") + transaction);
    std::vector<std::string> messages;
    for (const capture::Row& row :
         sql.query("SELECT encode(data, 'hex') FROM pg_logical_slot_get_binary_changes('seeds', NULL, NULL, "
                   "'proto_version', '1', 'publication_names', 'everything')"))
      messages.push_back(from_hex(row[0]).value());
    seeds.push_back(fmt::format("{}", fmt::join(messages, kNextPart)));
  }
  sql.query("SELECT pg_drop_replication_slot('seeds')");
  return seeds;
}

std::vector<std::string> message_seeds() {
  static const std::vector<std::string> kSeeds = sent_messages();
  return kSeeds;
}

const bool kHasPgoutput = add_target({"pgoutput", message_seeds, read_messages});

}  // namespace
}  // namespace trailkeep::fuzz
