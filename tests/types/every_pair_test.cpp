// Every type of source against every type of target: a value reads back the same, or it is refused.

#include <fmt/format.h>

#include <list>
#include <map>
#include <set>

#include "catalog.h"
#include "fixture/fixture.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/plan.h"
#include "trailkeep/mapping/proposal.h"
#include "trailkeep/target/target.h"
#include "trailkeep/trail/reader.h"

namespace trailkeep::test {
namespace {

constexpr const char* kUserTypes = R"(
  CREATE TYPE mood AS ENUM ('sad', 'a', '2');
  CREATE DOMAIN cents AS numeric(9,2);
  CREATE TYPE item AS (name text, price numeric, seen timestamp[], flag boolean);
  CREATE TYPE narrow_item AS (name text, price cents, seen timestamp(0)[], flag boolean))";
// So many rows take every database's way for bulk, and so few its way for a handful.
constexpr size_t kBulkRows = 40;
constexpr size_t kFewRows = 3;

int release_of(const Database& db) {
  return db.engine() == Engine::PostgreSql ? std::stoi(db.rows("SHOW server_version_num").at(0)) / 10'000 : 0;
}

// Two trails with a table (id, c) for each source type. A row's id is its value's place in `samples`.
class Sources {
 public:
  struct Sample {
    std::string type;
    Sort sort;
    std::string value;

    std::string label() const { return type + " " + printable(value.substr(0, 40)); }
  };

  static const Sources& get() {
    static const Sources sources;
    return sources;
  }

  void for_each_change(const std::function<void(const mapping::Plan::Input&, size_t id)>& visit) const {
    for (const Fixture* fixture : {&extracted_, &written_}) {
      trail::Reader reader(real_files(), {.trail = fixture->trail_prefix()});
      std::map<std::string, size_t> next_ids = first_ids_;
      while (const trail::Transaction* transaction = reader.next_transaction()) {
        while (const trail::Change* change = reader.next_change()) {
          if (change->kind == trail::Change::Kind::Insert)
            visit({*change, *transaction}, next_ids.at(change->table->name)++);
        }
      }
    }
  }

  std::vector<Sample> samples;

 private:
  Sources() {
    extract();
    write();
  }

  std::string add_table(const SourceType& type) {
    std::string name = fmt::format("public.s{}", first_ids_.size());
    first_ids_[name] = samples.size();
    for (const std::string& value : type.values) samples.push_back({type.name, type.sort, value});
    return name;
  }

  void extract() {
    Server server(Engine::PostgreSql, {"wal_level=logical"});
    const Database source(server);
    std::string sql = kUserTypes;
    for (const SourceType& type : postgres_sources(release_of(source))) {
      const std::string table = add_table(type);
      sql += fmt::format("; CREATE TABLE {} (id int PRIMARY KEY, c {})", table, type.name);
      for (size_t id = first_ids_[table]; id < samples.size(); ++id) {
        sql += fmt::format("; INSERT INTO {} VALUES ({}, $q${}{}$q$)", table, id,
                           type.sort == Sort::Bytes ? "\\x" : "", samples[id].value);
      }
    }
    source.exec(sql);
    const std::string file = extracted_.folder.write(
        "e.yaml", fmt::format("group: e\nsource: {}\ntrail: dirdat/tr\ntables: [public.*]\n", source.url()));
    EXPECT_THAT(
        run({program_path("trailkeep"), "extract", file, "--once"}, {.folder = extracted_.folder.path()}),
        succeeds());
  }

  void write() {
    for (const SourceType& type : goldengate_sources()) {
      trail::TableDef& table = tables_.emplace_back(keyed_table(add_table(type), {}));
      table.columns.push_back(*type.column);
      table.columns.back().name = "C";
      std::vector<Edit> edits;
      for (size_t id = first_ids_[table.name]; id < samples.size(); ++id) {
        const std::string& value = samples[id].value;
        edits.push_back(insert(table, {static_cast<int>(id), type.sort == Sort::Bytes  ? raw(*from_hex(value))
                                                             : type.sort == Sort::Time ? raw(value)
                                                                                       : Cell(value)}));
      }
      written_.commit(tables_.size(), edits);
    }
    written_.close_trail();
  }

  Fixture extracted_{Engine::Sqlite};
  Fixture written_{Engine::Sqlite};
  std::list<trail::TableDef> tables_;
  std::map<std::string, size_t> first_ids_;
};

// A row of a table (id, c).
using Pair = std::array<Value, 2>;

class EveryPair : public testing::TestWithParam<Engine>, mapping::Output {
 protected:
  EveryPair() { map_.source = params::NamePattern::parse("*.*"); }

  // The row that the map makes of the change, unless it refuses the value.
  std::optional<Pair> mapped(mapping::Plan& plan, const mapping::Plan::Input& input) {
    mapping::Counts counts;
    try {
      plan.run(input, *this, counts);
    } catch (const RowError&) {
      return std::nullopt;
    }
    EXPECT_EQ(counts[mapping::Count::RoundedValues], 0);
    return latest_;
  }

  std::unique_ptr<mapping::Plan> bind(const trail::TableDef& source, const TableSchema& table) {
    return mapping::bind_plan(environment_, map_, source, table).plan;
  }

  // Inside a transaction. False if the database refuses.
  bool attempt(const std::function<void()>& work) {
    target_->savepoint();
    try {
      work();
    } catch (const RowError&) {
      target_->rollback_savepoint();
      return false;
    }
    target_->release_savepoint();
    return true;
  }

  // The rows that the database takes, one by one.
  std::vector<Pair> insert_singly(const TableSchema& table, const std::vector<Pair>& rows) {
    std::vector<Pair> taken;
    for (const Pair& row : rows) {
      if (attempt([&] { target_->write({&table, RowWrite::Kind::Insert, row.data()}); }))
        taken.push_back(row);
    }
    return taken;
  }

  // Inserts the rows, or inserts them with NULL and then sets their values. Rows of NULL fill up each batch.
  void write_in_batches(const TableSchema& table, const std::vector<Pair>& rows, RowWrite::Kind kind,
                        size_t batch) {
    std::vector<Pair> all = rows;
    while (all.size() % batch != 0) all.push_back({Value::integer(-std::ssize(all)), Value::null()});
    std::vector<Pair> empty = all;
    std::vector<Pair> set = all;
    std::vector<RowWrite> first;
    std::vector<RowWrite> writes;
    for (size_t i = 0; i < all.size(); ++i) {
      empty[i][1] = Value::null();
      set[i][0] = Value();
      const bool updates = kind == RowWrite::Kind::Update;
      if (updates) first.push_back({&table, RowWrite::Kind::Insert, empty[i].data()});
      writes.push_back({&table, kind, (updates ? set : all)[i].data(), &by_id_, all[i].data()});
    }
    if (!first.empty()) target_->write_set(first);
    for (size_t at = 0; at < writes.size(); at += batch) {
      const auto some = std::span(writes).subspan(at, batch);
      batch == kBulkRows ? target_->write_set(some) : target_->write_in_order(some);
    }
  }

  // Commits, compares what the database's own client reads with the source, and deletes each row by its
  // value.
  void expect_same(const TableSchema& table, const TargetType& type, const std::vector<Pair>& rows,
                   std::string_view way) {
    target_->commit();
    const Lines read =
        db_.rows(fmt::format("SELECT id, {} FROM {} WHERE id >= 0", type.read, table.name.name));
    EXPECT_EQ(read.size(), rows.size()) << type.declared << ", " << way;
    for (const std::string& line : read) {
      const Sources::Sample& sample = sources_.samples.at(std::stoul(line));
      const std::string text = line.substr(line.find('|') + 1);
      EXPECT_TRUE(is_same(sample.sort, sample.value, type.sort, text))
          << sample.label() << " into " << type.declared << " reads " << printable(text) << ", " << way;
    }
    target_->begin();
    std::vector<RowWrite> deletes;
    deletes.reserve(rows.size());
    for (const Pair& row : rows)
      deletes.push_back({&table, RowWrite::Kind::Delete, nullptr, &by_value_, row.data()});
    if (!deletes.empty() && !attempt([&] { target_->write_in_order(deletes); })) {
      for (const RowWrite& each : deletes) {
        EXPECT_TRUE(target_->write(each))
            << sample_of(each.key_values).label() << " is not found in " << type.declared;
      }
    }
    target_->run("DELETE FROM " + table.name.name);
  }

  // Returns the rows that the column takes.
  std::vector<Pair> expect_same_or_refused(const TableSchema& table, const TargetType& type,
                                           const std::vector<Pair>& rows) {
    target_->begin();
    std::vector<Pair> taken = insert_singly(table, rows);
    expect_same(table, type, taken, "one by one");
    for (const RowWrite::Kind kind : {RowWrite::Kind::Insert, RowWrite::Kind::Update}) {
      for (const size_t batch : {kBulkRows, kFewRows}) {
        const std::string way =
            fmt::format("{} in batches of {}", kind == RowWrite::Kind::Insert ? "inserted" : "set", batch);
        if (attempt([&] { write_in_batches(table, taken, kind, batch); })) {
          expect_same(table, type, taken, way);
        } else {
          ADD_FAILURE() << type.declared << " refuses, " << way << ", what it takes one by one";
        }
      }
      expect_refused_in_bulk(table, type, rows, taken, kind);
    }
    target_->commit();
    return taken;
  }

  void expect_refused_in_bulk(const TableSchema& table, const TargetType& type, const std::vector<Pair>& rows,
                              const std::vector<Pair>& taken, RowWrite::Kind kind) {
    std::set<std::string> tried;
    for (const Pair& row : taken) tried.insert(to_text(row[1]));
    for (const Pair& row : rows) {
      if (!tried.insert(to_text(row[1])).second) continue;
      if (!attempt([&] { write_in_batches(table, {row}, kind, kBulkRows); })) continue;
      ADD_FAILURE() << type.declared << " takes " << sample_of(row.data()).label() << " only in bulk";
      target_->run("DELETE FROM " + table.name.name);
    }
  }

  const Sources::Sample& sample_of(const Value* row) const {
    return sources_.samples.at(static_cast<size_t>(row->as_decimal().coefficient));
  }

  const Sources& sources_ = Sources::get();
  Database db_{GetParam()};
  std::unique_ptr<target::Target> target_ = target::connect({.url = db_.url()});
  params::MapSpec map_;

 private:
  Arena& arena() override { return arena_; }
  void write(const mapping::MappedRow& row) override { latest_ = {row.write.values[0], row.write.values[1]}; }
  const mapping::LookupRow& look_up(const params::Lookup&, std::span<const Value>) override {
    throw std::logic_error("the map has no SQLEXEC");
  }

  params::ReplicatSpec group_;
  mapping::Environment environment_{.group = &group_};
  const RowKey by_id_{{0}, true};
  const RowKey by_value_{{0, 1}, true};
  Arena arena_;
  Pair latest_;
};

TEST_P(EveryPair, AValueReadsBackTheSameOrIsRefusedOnEveryWayOfWriting) {
  const std::vector<TargetType> types = target_types(GetParam(), release_of(db_));
  std::string sql = GetParam() == Engine::PostgreSql ? std::string(kUserTypes) + ";" : "";
  for (size_t i = 0; i < types.size(); ++i)
    sql += fmt::format("CREATE TABLE t{} (id int PRIMARY KEY, c {});", i, types[i].declared);
  db_.exec(sql);
  std::vector<const TableSchema*> tables;
  for (size_t i = 0; i < types.size(); ++i) tables.push_back(target_->describe({"", fmt::format("t{}", i)}));

  std::vector<std::vector<Pair>> rows(types.size());
  std::vector<std::unique_ptr<mapping::Plan>> plans(types.size());
  std::string bound_for;
  size_t changes = 0;
  sources_.for_each_change([&](const mapping::Plan::Input& input, size_t) {
    const bool is_new = std::exchange(bound_for, input.change.table->name) != input.change.table->name;
    for (size_t i = 0; i < types.size(); ++i) {
      if (is_new) plans[i] = bind(*input.change.table, *tables[i]);
      if (const auto row = mapped(*plans[i], input)) rows[i].push_back(*row);
    }
    ++changes;
  });
  EXPECT_EQ(changes, sources_.samples.size());

  for (size_t i = 0; i < types.size(); ++i) {
    std::set<std::string> taken;
    for (const Pair& row : expect_same_or_refused(*tables[i], types[i], rows[i]))
      taken.insert(sample_of(row.data()).label());
    EXPECT_FALSE(taken.empty()) << types[i].declared;
    for (const Sources::Sample& sample : sources_.samples) {
      if (GetParam() == Engine::PostgreSql && sample.type == types[i].declared) {
        EXPECT_TRUE(taken.contains(sample.label())) << sample.label() << " is refused by its own type";
      }
    }
  }
}

// How to read a column that trailkeep has declared.
TargetType reading_of(const TargetColumn& column, Engine engine) {
  using Family = ColumnType::Family;
  const Family family = column.type.family;
  const Sort sort = family == Family::Bytes   ? Sort::Bytes
                    : family == Family::Float ? (column.type.bits == 32 ? Sort::Single : Sort::Double)
                    : family == Family::Boolean && engine != Engine::MySql   ? Sort::Boolean
                    : family >= Family::Integer && family <= Family::Boolean ? Sort::Number
                                                                             : Sort::Text;
  const std::vector<TargetType> known = target_types(engine, 0);
  return {column.declared_type, sort, std::ranges::find(known, sort, &TargetType::sort)->read};
}

// No type of the database holds these and also sorts as the source's does.
Lines beyond(Engine engine) {
  switch (engine) {
    case Engine::PostgreSql:
      return {"VARCHAR2 a\\x00b",
              "DATE 0000-00-00:00:00:00",
              "date alone 0000-00-00",
              "date alone 2026-00-00",
              "TIME 838:59:59.000000",
              "TIME -01:00:00.500000",
              "TIMESTAMP 2026-03-27:14:30:00.123456789"};
    case Engine::MySql:
      return {"real Infinity",
              "double precision NaN",
              "double precision -Infinity",
              "date 10000-01-01",
              "date 3000-01-01 BC",
              "date infinity",
              "timestamp 294276-12-31 23:59:59.999999",
              "timestamp 0044-03-15 12:00:00.5 BC",
              "timestamp -infinity",
              "timestamptz 10000-01-01 00:00:00.0005+00",
              "timestamptz infinity",
              "BINARY_FLOAT NaN",
              "BINARY_DOUBLE Infinity",
              "TIMESTAMP 2026-03-27:14:30:00.123456789",
              "TIMESTAMP WITH TIME ZONE 9999-12-31:23:59:59.000000000 -12:00"};
    case Engine::Sqlite: break;
  }
  return {};
}

TEST_P(EveryPair, TheTablesThatDdlPrintsHoldAllThatTheDatabaseHasATypeFor) {
  const TableSchema* table = nullptr;
  std::unique_ptr<mapping::Plan> plan;
  std::map<const TableSchema*, std::vector<Pair>> rows;
  std::set<size_t> refused;
  std::map<std::string, const TableSchema*> by_sql;
  std::string bound_for;
  sources_.for_each_change([&](const mapping::Plan::Input& input, size_t id) {
    const trail::TableDef& source = *input.change.table;
    if (std::exchange(bound_for, source.name) != source.name) {
      TableSchema wanted{.name = {"", "t"}};
      mapping::propose_columns(map_, source, mapping::ColumnCase::IsIgnored, wanted);
      const TableSchema*& alike = by_sql[target_->create_table_sql(wanted).back()];
      if (alike == nullptr) {
        wanted.name.name += std::to_string(by_sql.size());
        target_->run_ddl(target_->create_table_sql(wanted));
        alike = target_->describe(wanted.name);
      }
      plan = bind(source, *(table = alike));
    }
    refused.insert(id);
    if (const auto row = mapped(*plan, input)) rows[table].push_back(*row);
  });
  for (const auto& [each, its_rows] : rows) {
    for (const Pair& row : expect_same_or_refused(*each, reading_of(each->columns[1], GetParam()), its_rows))
      refused.erase(static_cast<size_t>(row[0].as_decimal().coefficient));
  }
  Lines labels;
  for (const size_t id : refused) labels.push_back(sources_.samples[id].label());
  EXPECT_THAT(labels, testing::UnorderedElementsAreArray(beyond(GetParam())));
}

RUN_ON_EACH_ENGINE(EveryPair);

}  // namespace
}  // namespace trailkeep::test
