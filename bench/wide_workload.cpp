// Writes a workload of any shape into a folder: its trail, and what a target must hold afterwards.
//
//   bench_wide_workload FOLDER [SETTING=VALUE]...      the settings are those of Shape
//
//   tr000000000   changes to tables S.T0, S.T1, ... in turn, whose columns are ID, C1, C2, ...
//   columns.sql   those columns, for CREATE TABLE
//   history.tsv   as text for COPY: the table's number and the image of each sound change
//   replica.tsv   the same of each row that is left at the end
//   facts.sh      `faults`, the changes that must be discarded; `mark`, see Shape

#include <fmt/os.h>

#include <algorithm>
#include <map>
#include <random>
#include <vector>

#include "trailkeep/trail/writer.h"

namespace {

using namespace trailkeep;
using Layout = trail::NewChange::Layout;

struct Shape {
  uint64_t changes = 100'000;
  uint64_t tables = 1;
  uint64_t columns = 8;
  uint64_t transaction = 5;  // changes in each; the nth has the CSN n
  uint64_t inserts = 50;     // percent; what is neither this nor a delete is an update
  uint64_t deletes = 10;
  uint64_t sparse = 0;         // an update carries the key and up to this many columns; 0 for all
  uint64_t hot = UINT64_MAX;   // updates and deletes choose among this many rows
  uint64_t collisions = 0;     // percent of changes that meet a duplicate or a missing row
  uint64_t too_long = 0;       // percent of changes with text that the target's column cannot hold
  uint64_t charset = 0;        // GoldenGate's id
  uint64_t mark = 0;           // facts.sh gets the size that the trail has after this many changes
  uint64_t unlisted = 0;       // so many of the first changes are left out of history.tsv and replica.tsv
  std::string word = "order";  // each text begins with it
};

void set(Shape& shape, const std::string& setting) {
  static const std::map<std::string, uint64_t Shape::*> numbers = {
      {"changes", &Shape::changes},         {"tables", &Shape::tables},   {"columns", &Shape::columns},
      {"transaction", &Shape::transaction}, {"inserts", &Shape::inserts}, {"deletes", &Shape::deletes},
      {"sparse", &Shape::sparse},           {"hot", &Shape::hot},         {"too_long", &Shape::too_long},
      {"collisions", &Shape::collisions},   {"charset", &Shape::charset}, {"mark", &Shape::mark},
      {"unlisted", &Shape::unlisted}};
  const std::string name = setting.substr(0, setting.find('='));
  const std::string value = setting.substr(setting.find('=') + 1);
  if (name == "word") {
    shape.word = value;
  } else if (numbers.contains(name)) {
    shape.*numbers.at(name) = std::stoull(value);
  } else {
    throw std::runtime_error("unknown setting: " + setting);
  }
}

// Columns after the key take these types in turn.
enum class Type : uint8_t { Time, Text, Integer, Money };
Type type_at(size_t column) { return static_cast<Type>(column % 4); }

std::pair<trail::ColumnDef, std::string_view> column_at(size_t column) {
  const std::string name = fmt::format("C{}", column);
  if (column == 0) return {trail::as_key(trail::number_column("ID", 18, 0)), "bigint"};
  if (type_at(column) == Type::Text) return {trail::varchar_column(name, 80), "varchar(32)"};
  if (type_at(column) == Type::Integer) return {trail::number_column(name, 9, 0), "int"};
  if (type_at(column) == Type::Money) return {trail::number_column(name, 12, 2), "numeric(12, 2)"};
  return {trail::date_column(name), "timestamp"};
}

class WideWorkload {
 public:
  WideWorkload(std::string folder, Shape shape)
      : folder_(std::move(folder)),
        shape_(std::move(shape)),
        tables_(shape_.tables),
        writer_(real_files(), {.trail = folder_ + "/tr",
                               .file_bytes = uint64_t{3} << 30,
                               .database_charset = static_cast<int32_t>(shape_.charset)}),
        history_(fmt::output_file(folder_ + "/history.tsv")) {
    trail::TableDef def{.database_charset = static_cast<int32_t>(shape_.charset)};
    auto sql = fmt::output_file(folder_ + "/columns.sql");
    for (size_t column = 0; column < shape_.columns; ++column) {
      const auto [source, type] = column_at(column);
      def.columns.push_back(source);
      sql.print("{}{} {}", column > 0 ? ", " : "", source.name, type);
    }
    for (size_t number = 0; number < tables_.size(); ++number) {
      def.name = fmt::format("S.T{}", number);
      tables_[number].def = def;
    }
  }

  void write() {
    uint64_t mark = 0;
    for (uint64_t done = 0, csn = 1; done < shape_.changes; ++csn) {
      writer_.begin(std::to_string(csn), fmt::format("1.{}", csn), start_ + std::chrono::milliseconds(csn));
      for (const uint64_t end = std::min(done + shape_.transaction, shape_.changes); done < end; ++done)
        write_change(done % tables_.size(), done >= shape_.unlisted);
      writer_.commit();
      if (done == shape_.mark) mark = writer_.position().rba;
    }
    writer_.sync();

    auto replica = fmt::output_file(folder_ + "/replica.tsv");
    for (size_t number = 0; number < tables_.size(); ++number) {
      for (const Row& row : tables_[number].rows) list(replica, number, values_of(row));
    }
    fmt::output_file(folder_ + "/facts.sh").print("faults={} mark={}\n", faults_, mark);
  }

 private:
  // The key, and for each other column the number that its value is made from; 0 if it is absent.
  using Row = std::vector<uint32_t>;
  struct Table {
    trail::TableDef def;
    std::vector<Row> rows;
    uint32_t last_id = 0;
  };
  static constexpr uint32_t kMissingId = UINT32_MAX;

  uint64_t below(uint64_t limit) { return random_() % limit; }

  Row new_image(uint32_t id, uint64_t carried) {
    Row row(shape_.columns);
    row[0] = id;
    for (size_t n = 1; n <= (carried > 0 ? carried : row.size() - 1); ++n)
      row[carried > 0 ? 1 + below(row.size() - 1) : n] = static_cast<uint32_t>(1 + below(UINT32_MAX));
    return row;
  }

  void write_change(size_t number, bool is_listed) {
    Table& table = tables_[number];
    std::vector<Row>& rows = table.rows;
    const uint64_t kind = below(100);
    const Layout layout = rows.empty() || kind < shape_.inserts    ? Layout::Insert
                          : kind < shape_.inserts + shape_.deletes ? Layout::Delete
                                                                   : Layout::Update;
    Row* chosen = rows.empty() ? nullptr : &rows[below(std::min(rows.size(), shape_.hot))];
    const bool collides = chosen != nullptr && below(100) < shape_.collisions;
    const bool too_long = layout != Layout::Delete && below(100) < shape_.too_long;

    Row image = layout == Layout::Insert   ? new_image(collides ? chosen->front() : ++table.last_id, 0)
                : layout == Layout::Update ? new_image(chosen->front(), shape_.sparse)
                                           : *chosen;
    if (collides && layout != Layout::Insert) image[0] = kMissingId;
    std::vector<Value> values = values_of(image);
    if (too_long) values[1] = Value::text("more characters than the column can hold");
    trail::NewChange change{layout, &table.def};
    (layout == Layout::Delete ? change.before : change.after) = values;
    writer_.add(change);

    faults_ += collides || too_long ? 1 : 0;
    if (collides || too_long || !is_listed) return;
    list(history_, number, values);
    if (layout == Layout::Insert) {
      rows.push_back(std::move(image));
    } else if (layout == Layout::Update) {
      std::ranges::transform(image, *chosen, chosen->begin(),
                             [](uint32_t now, uint32_t old) { return now > 0 ? now : old; });
    } else {
      std::swap(*chosen, rows.back());
      rows.pop_back();
    }
  }

  // Valid until the next call.
  std::vector<Value> values_of(const Row& row) {
    arena_.clear();
    std::vector<Value> values(row.size());
    values[0] = Value::integer(row[0]);
    for (size_t column = 1; column < row.size(); ++column) {
      if (row[column] > 0) values[column] = value_of(type_at(column), row[column]);
    }
    return values;
  }

  Value value_of(Type type, uint32_t number) {
    if (type == Type::Text) return Value::text(arena_.copy(fmt::format("{} {:x}", shape_.word, number)));
    if (type == Type::Integer) return Value::integer(number % 100'000);
    if (type == Type::Money) return Value::decimal({number % 10'000'000, 2});
    DateTime time = start_time_;
    time.seconds -= number % 100'000'000;
    return Value::date_time(time);
  }

  static void list(fmt::ostream& file, size_t table, const std::vector<Value>& values) {
    std::string line = std::to_string(table);
    for (const Value& value : values) {
      line += value.is_absent() ? "\t\\N" : "\t";
      append_text(line, value);
    }
    file.print("{}\n", line);
  }

  const std::string folder_;
  const Shape shape_;
  const DateTime start_time_ = parse_date_time("2026-01-01 00:00:00").value();
  const Instant start_ = to_instant(start_time_);
  std::vector<Table> tables_;
  trail::Writer writer_;
  fmt::ostream history_;
  std::mt19937_64 random_{1};
  Arena arena_;
  uint64_t faults_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: bench_wide_workload FOLDER [SETTING=VALUE]...");
  Shape shape;
  for (int i = 2; i < argc; ++i) set(shape, argv[i]);
  if (shape.tables == 0 || shape.hot == 0 || shape.transaction == 0 || shape.columns < 2)
    throw std::runtime_error(
        "a workload needs a table, a hot row, a change in each transaction, and two columns");
  WideWorkload(argv[1], shape).write();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  std::fputc('\n', stderr);
  return 1;
}
