#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "servers/database.h"
#include "support/error_match.h"
#include "support/process.h"
#include "trailkeep/trail/writer.h"

namespace trailkeep::test {

// A value for a trail, written as text and read as its column's type.
struct Cell {
  Cell(const char* its_text) : text(its_text) {}
  Cell(std::string its_text) : text(std::move(its_text)) {}
  Cell(int number) : text(std::to_string(number)) {}
  Cell(Value::Kind its_kind, std::string its_text = {}) : kind(its_kind), text(std::move(its_text)) {}

  Value::Kind kind = Value::Kind::Text;
  std::string text;
};
inline const Cell kAbsent(Value::Kind::Absent);
inline const Cell kNull(Value::Kind::Null);
// Bytes that go into the trail unchecked.
inline Cell raw(std::string bytes) { return {Value::Kind::Bytes, std::move(bytes)}; }

using Row = std::vector<Cell>;
using Layout = trail::NewChange::Layout;

struct Edit {
  Layout layout;
  const trail::TableDef* table;
  Row before;
  Row after;
  std::vector<std::pair<std::string, std::string>> tokens;
};

inline Edit insert(const trail::TableDef& table, Row row) {
  return {Layout::Insert, &table, {}, std::move(row)};
}
inline Edit erase(const trail::TableDef& table, Row row) { return {Layout::Delete, &table, std::move(row)}; }
// The key and what changed, with no before image.
inline Edit update(const trail::TableDef& table, Row row) {
  return {Layout::Update, &table, {}, std::move(row)};
}
inline Edit update(const trail::TableDef& table, Row before, Row after,
                   Layout layout = Layout::UnifiedUpdate) {
  return {layout, &table, std::move(before), std::move(after)};
}
inline Edit truncate(const trail::TableDef& table) { return {Layout::Truncate, &table}; }

// A table whose key is an integer named ID, followed by text columns.
trail::TableDef keyed_table(std::string name, const std::vector<std::string>& text_columns);

Instant at(std::string_view utc);

// One user's set-up: a folder with a trail and a group, and a database.
class Site {
 public:
  explicit Site(Engine engine) : db(engine) {}
  explicit Site(Server& server) : db(server) {}

  // The rest of a YAML file for group `g`, or the rest of a parameter file.
  void yaml(const std::string& rest);
  void prm(const std::string& rest);
  const std::string& group_file() const { return group_file_; }

  std::string trail_prefix() const { return folder / "dirdat/tr"; }
  std::string trail_file(uint32_t seqno) const;
  // The first call starts a writer. After close_trail(), the next starts another, in a new file.
  trail::Writer& writer(trail::WriterOptions options = {});
  void close_trail() { writer_.reset(); }
  void add(const Edit& edit);
  // A whole transaction. Unless given, its id and its commit time follow from its CSN.
  void commit(uint64_t csn, const std::vector<Edit>& edits, std::optional<Instant> time = {},
              const std::string& id = {});
  void begin(uint64_t csn, std::optional<Instant> time = {}, const std::string& id = {});

  // trailkeep WORDS… GROUP OPTIONS…, with this site's trail, target and state folder.
  std::vector<std::string> command(std::vector<std::string> words,
                                   const std::vector<std::string>& options = {}) const;
  Outcome call(std::vector<std::string> words, const std::vector<std::string>& options = {},
               const Launch& launch = {}) const;
  Outcome run(const Launch& launch = {}) const { return call({"run"}, {"--once"}, launch); }

  // Runs the command in a message, from `start` to the end of its line or to ", then", with more options.
  Outcome follow(const Outcome& message, const std::string& start, const std::string& options = "") const;
  // A transaction of one DDL record, about SCHEMA.TABLE.
  void commit_ddl(uint64_t csn, const std::string& table, const std::string& statement);

  std::vector<std::string> rows(const std::string& sql) const { return db.rows(sql); }
  std::string value(const std::string& sql) const { return db.rows(sql).at(0); }
  // For polling: empty if the query fails or has no row, as before its table is made.
  std::string value_so_far(const std::string& sql) const;
  std::string own_table(const std::string& name) const;
  // SQL for a time as YYYY-MM-DD HH:MI:SS.FFFFFF, in UTC if it has a zone.
  std::string time_text(const std::string& column) const;
  // A column type for times to the microsecond, and one for text that compares exactly.
  std::string timestamp_type() const;
  std::string exact_text_type() const;

  Scratch folder;
  Database db;

 private:
  std::string group_file_;
  std::unique_ptr<trail::Writer> writer_;
};

// A test that runs on each database.
class OnEachEngine : public testing::TestWithParam<Engine> {
 protected:
  Site site{GetParam()};
};

#define RUN_ON_EACH_ENGINE(Suite) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(kEngines), testing::PrintToStringParamName())

using Lines = std::vector<std::string>;

}  // namespace trailkeep::test
