#include <filesystem>
#include <random>

#include "fixture.h"
#include "support/process.h"
#include "trailkeep/trail/defgen.h"
#include "trailkeep/value/number.h"

namespace trailkeep::trail {
namespace {

// Character set ids, each with characters that it has.
const std::pair<int32_t, Strings> kAlphabets[] = {
    {0, {"a", " ", "é", "日", "😀", std::string(1, '\0')}},
    {2, {"a", "é", "😀", "\xEF\xBB\xBF"}},
    {3, {"a", "é", "😀"}},
    {5, {"a", "😀"}},
    {8, {"a", "日", "😀"}},
    {1003, {"a", "\\", "€", "é"}},
    {1047, {"a", "7", " ", "é"}},
    {5024, {"a", "日", "\x1A", "\x7F"}},
    {5025, {"a", "中", "😀"}},
    {10203, {"a", "'", "ÿ"}},
};

// Random tables and rows in every form that the reader knows.
class RandomTrail {
 public:
  explicit RandomTrail(unsigned seed) : random_(seed) {}

  size_t below(size_t bound) { return random_() % bound; }
  template <typename Items>
  const auto& one_of(const Items& items) {
    return items[below(std::size(items))];
  }

  TableDef table(size_t number) {
    TableDef table{fmt::format("{}S.T{}", below(2) == 0 ? "PDB." : "", number), {}, one_of(kAlphabets).first};
    for (size_t i = below(12) + 1; i > 0; --i) {
      table.columns.push_back(column());
      table.columns.back().name = fmt::format("Cö {}", i);
      table.columns.back().key = below(4) == 0;
    }
    return table;
  }

  std::vector<Value> row(const TableDef& table) {
    std::vector<Value> values;
    for (const ColumnDef& column : table.columns) {
      const size_t choice = below(8);
      values.push_back(choice == 0 ? Value() : choice == 1 ? Value::null() : value(table, column));
    }
    values.front() = value(table, table.columns.front());
    return values;
  }

  std::string csn(size_t form, size_t number) {
    if (form == 0) return std::to_string(7824137832 + number);
    return form == 1 ? fmt::format("00000001/{:08X}", number) : fmt::format("{:021}:{:015}", 7, number);
  }

 private:
  ColumnDef column() {
    const auto pick = [&](const std::vector<uint16_t>& codes) { return one_of(codes); };
    switch (below(8)) {
      case 0: return {.data_type = pick({0, 1, 2}), .charset = one_of(kAlphabets).first};
      case 1: return {.data_type = pick({64, 65, 66}), .subtype = pick({0, 1, 5, 7}), .length = 200};
      case 2: return raw_column("", 200);
      case 3: return {.data_type = 64, .subtype = pick({2, 3, 27, 37}), .length = 50};
      case 4:
        return {.data_type = static_cast<uint16_t>(130 + below(6)),
                .scale = static_cast<int16_t>(below(25) - 3)};
      case 5: return {.data_type = static_cast<uint16_t>(140 + below(4))};
      case 6: return {.data_type = pick({191, 192}), .length = pick({10, 19, 21, 23, 26, 29, 36})};
      default: return {.data_type = 192, .length = pick({8, 15}), .first_date_field = 3};
    }
  }

  Value text(int32_t charset) {
    const Strings& letters =
        std::ranges::find(kAlphabets, charset, &std::pair<int32_t, Strings>::first)->second;
    std::string text;
    for (size_t i = below(20); i > 0; --i) text += one_of(letters);
    return Value::text(arena_.copy(text));
  }

  Value integer(const ColumnDef& column) {
    const int unused = 64 - (16 << (column.data_type - 130) / 2);
    const uint64_t edges[] = {0, UINT64_MAX, uint64_t{1} << 63, INT64_MAX, random_(), random_()};
    const uint64_t bits = one_of(edges);
    const std::string digits = column.data_type % 2 == 1
                                   ? std::to_string(bits >> unused)
                                   : std::to_string(static_cast<int64_t>(bits) >> unused);
    return parse_number(fmt::format("{}e{}", digits, -column.scale), arena_).value();
  }

  Value time(const ColumnType& type) {
    constexpr int64_t kYear1 = -62135596800;
    DateTime time{.seconds = kYear1 + static_cast<int64_t>(below(3652059 * kSecondsPerDay)),
                  .nanos = static_cast<uint32_t>(below(1000000000)),
                  .fraction_digits = type.fraction_digits};
    time.nanos -= time.nanos % nanos_per_digit(type.fraction_digits);
    const int64_t of_day = (time.seconds - kYear1) % kSecondsPerDay;
    if (type.family == ColumnType::Family::Date)
      time = {time.seconds - of_day, 0, 0, 0, DateTime::Parts::DateOnly};
    if (type.family == ColumnType::Family::Time) {
      time = {of_day, time.nanos, 0, time.fraction_digits, DateTime::Parts::TimeOnly};
    }
    if (type.keeps_offset) {
      time.zone = DateTime::Zone::Stated;
      time.offset_minutes = static_cast<int16_t>(below(1560) - 720);
    }
    return Value::date_time(time);
  }

  Value value(const TableDef& table, const ColumnDef& column) {
    const ColumnType type = type_of(column);
    if (column.data_type >= 130 && column.data_type <= 135) return integer(column);
    switch (type.family) {
      case ColumnType::Family::Text:
        if (column.subtype == 1 || column.subtype == 7) return text(0);
        return text(column.charset < 0 ? table.database_charset : column.charset);
      case ColumnType::Family::Bytes: {
        std::string bytes(below(30), '\0');
        for (char& byte : bytes) byte = static_cast<char>(random_());
        return Value::bytes(arena_.copy(bytes));
      }
      case ColumnType::Family::Decimal: {
        const auto exponent = static_cast<int>(below(200)) - 130;
        return parse_number(fmt::format("{}{}e{}", static_cast<int64_t>(random_()), random_(), exponent),
                            arena_)
            .value();
      }
      case ColumnType::Family::Float:
        return type.bits == 64 ? Value::real(std::bit_cast<double>(random_()))
                               : Value::single(std::bit_cast<float>(static_cast<uint32_t>(random_())));
      default: return time(type);
    }
  }

  std::mt19937_64 random_;
  Arena arena_;
};

std::string row_text(const TableDef& table, std::span<const Value> row) {
  std::map<std::string, std::string> values;
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i].is_absent()) append_json(values[table.columns[i].name], row[i]);
  }
  return ::testing::PrintToString(values);
}

std::string image_text(const Change& change, const std::optional<Image>& image) {
  return image ? ::testing::PrintToString(decode_image(*change.table, *image)) : "{}";
}

// Returns a line for each change, as read_back() gives it.
Strings write_at_random(RandomTrail& random, const WriterOptions& options,
                        const std::vector<TableDef>& tables) {
  Writer writer(real_files(), options);
  Strings lines;
  const size_t csn_form = random.below(3);
  for (size_t number = 0; number < 8; ++number) {
    const std::string csn = random.csn(csn_form, number);
    const Instant time = kCommitTime + std::chrono::microseconds(random.below(1000000000));
    writer.begin(csn, std::to_string(number), time);
    for (size_t i = random.below(5) + 1; i > 0; --i) {
      const TableDef& table = random.one_of(tables);
      const Layout layout =
          random.one_of(std::array{Layout::Insert, Layout::Delete, Layout::Update, Layout::KeyUpdate,
                                   Layout::UnifiedUpdate, Layout::Truncate});
      std::vector<Value> before;
      std::vector<Value> after;
      if (layout != Layout::Truncate && layout != Layout::Insert) before = random.row(table);
      if (layout != Layout::Truncate && layout != Layout::Delete) after = random.row(table);
      if (layout == Layout::Update && random.below(2) == 0) before.clear();
      writer.add({layout, &table, before, after, {{"N", std::to_string(i)}}});
      lines.push_back(fmt::format("{} {} {} {} {} {} {}", csn, number, to_iso(time), table.name, i,
                                  row_text(table, before), row_text(table, after)));
    }
    writer.commit();
  }
  return lines;
}

Strings read_back(ReaderOptions options) {
  Reader reader(real_files(), std::move(options));
  Strings lines;
  while (const Transaction* transaction = reader.next_transaction()) {
    while (const Change* change = reader.next_change()) {
      lines.push_back(fmt::format("{} {} {} {} {} {} {}", transaction->csn->text(), transaction->id,
                                  to_iso(transaction->commit_time), change->table->name,
                                  find_user_token(change->record.user_tokens, "n").value(),
                                  image_text(*change, change->old_key ? change->old_key : change->before),
                                  image_text(*change, change->after)));
    }
  }
  return lines;
}

struct RandomCase {
  explicit RandomCase(unsigned seed) : random(seed) {
    const std::vector<TableDef> tables = {random.table(1), random.table(2), random.table(3)};
    const WriterOptions options{.trail = scratch / "dirdat/tr",
                                .order = seed % 2 == 0 ? ByteOrder::Big : ByteOrder::Little,
                                .self_describing = seed % 4 < 2,
                                .file_bytes = 500 + random.below(8000),
                                .stand_alone = seed % 5 == 4};
    written = write_at_random(random, options, tables);
    for (const auto& entry : std::filesystem::directory_iterator(scratch / "dirdat"))
      files.push_back(entry.path());
    if (!options.self_describing) definitions = scratch.write("defs", format_definitions(tables));
  }

  test::Scratch scratch;
  RandomTrail random;
  Strings written;
  Strings files;
  std::optional<std::string> definitions;
};

TEST(RoundTrip, RandomTablesAndRowsAreReadBackEqual) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomCase trail(seed);
    for (const std::string& file : trail.files) {
      if (trail.random.below(3) > 0) continue;
      trail.scratch.write(file.substr(trail.scratch.path().size() + 1) + ".gz",
                          gzip(test::contents_of(file)));
      std::filesystem::remove(file);
    }
    ReaderOptions options{.trail = trail.scratch / "dirdat/tr", .buffer_bytes = trail.random.below(2000)};
    if (trail.definitions) options.definitions = load_definitions(real_files(), *trail.definitions);
    ASSERT_EQ(read_back(options), trail.written) << "seed " << seed;
  }
}

TEST(RoundTrip, AnIndependentDecoderReadsAllThatIsWritten) {
  const auto decoder = test::shared_path("refdecode.py");
  if (!decoder) GTEST_SKIP() << test::kNoShared;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const RandomCase trail(seed);
    Strings command = {"python3", *decoder, "--summary"};
    if (trail.definitions) command.insert(command.end(), {"--defs", *trail.definitions});
    command.insert(command.end(), trail.files.begin(), trail.files.end());
    const test::Outcome outcome = test::run(command);
    EXPECT_EQ(outcome.exit_code, 0) << "seed " << seed << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("FileHeader"));
  }
}

}  // namespace
}  // namespace trailkeep::trail
