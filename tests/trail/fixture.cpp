#include "fixture.h"

#include <zlib.h>

#include <fstream>

namespace trailkeep::trail {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return with_code(error);
  }
  return "no error";
}

namespace {

std::vector<Value> decode_row(const TableDef& table, const Image& image, const DecodeOptions& options,
                              Arena& arena) {
  std::vector<Value> row(table.columns.size());
  RowDecoder(table, std::vector(row.size(), RowDecoder::Use::Value), options).decode(image, row, arena);
  return row;
}

}  // namespace

std::map<std::string, std::string> decode_image(const TableDef& table, const Image& image,
                                                const DecodeOptions& options) {
  Arena arena;
  const std::vector<Value> row = decode_row(table, image, options, arena);
  std::map<std::string, std::string> values;
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i].is_absent()) append_json(values[table.columns[i].name], row[i]);
  }
  return values;
}

std::string describe(const Change& change) {
  std::string out(1, "IUDTSL?"[static_cast<size_t>(change.kind)]);
  for (const std::optional<Image>& image : {change.before, change.old_key, change.after}) {
    if (!image) continue;
    Arena arena;
    char separator = '(';
    for (const Value& value : decode_row(*change.table, *image, {}, arena)) {
      out += std::exchange(separator, ',');
      out += value.is_present() ? to_text(value) : value.is_null() ? "NULL" : "_";
    }
    out += ')';
  }
  return out;
}

std::string describe(Reader& reader, const Transaction& transaction) {
  std::string out = transaction.csn ? transaction.csn->text() : "-";
  while (const Change* change = reader.next_change()) out += " " + describe(*change);
  return out;
}

Strings drain(Reader& reader) {
  Strings transactions;
  while (const Transaction* next = reader.next_transaction()) transactions.push_back(describe(reader, *next));
  return transactions;
}

std::string gzip(std::string_view bytes) {
  const test::Scratch folder;
  gzFile file = gzopen((folder / "file").c_str(), "wb1");
  gzfwrite(bytes.data(), 1, bytes.size(), file);
  gzclose(file);
  return test::contents_of(folder / "file");
}

std::unique_ptr<Writer> TrailTest::writer(WriterOptions options) const {
  options.trail = scratch / "tr";
  return std::make_unique<Writer>(real_files(), std::move(options));
}

std::unique_ptr<Reader> TrailTest::reader(ReaderOptions options) const {
  if (options.trail.empty()) options.trail = scratch / "tr";
  return std::make_unique<Reader>(real_files(), std::move(options));
}

void TrailTest::overwrite(uint32_t seqno, std::string_view bytes) const {
  std::ofstream(path(seqno), std::ios::binary | std::ios::trunc) << bytes;
}

void TrailTest::append(uint32_t seqno, std::string_view bytes) const {
  std::ofstream(path(seqno), std::ios::binary | std::ios::app) << bytes;
}

void TrailTest::insert(Writer& into, int csn, const std::vector<int>& ids) const {
  into.begin(std::to_string(csn), fmt::format("1.2.{}", csn), kCommitTime);
  for (const int id : ids) {
    const Value row[] = {Value::integer(id), Value::text("n")};
    into.add({.table = &table, .after = row});
  }
}

void TrailTest::commit(Writer& into, int csn, const std::vector<int>& ids) const {
  insert(into, csn, ids);
  into.commit();
  into.flush();
}

std::string TrailTest::file_with(uint32_t seqno, const std::function<void(Writer&)>& write,
                                 std::optional<Instant> created) {
  const test::Scratch other;
  Writer into(real_files(), {.trail = other / "tr", .first_seqno = seqno, .created = created});
  write(into);
  into.flush();
  return test::contents_of(other / fmt::format("tr{:09}", seqno));
}

}  // namespace trailkeep::trail
