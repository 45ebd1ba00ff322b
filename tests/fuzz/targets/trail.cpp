// The files of a trail, through the reader that applies them and the browser that dumps them.
#include <fmt/format.h>

#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/reader.h"
#include "trailkeep/trail/row_decoder.h"

namespace trailkeep::fuzz {
namespace {

void decode_values(const trail::TableDef& table, const trail::Image& image) {
  Arena arena;
  std::vector<Value> row(table.columns.size());
  trail::RowDecoder(table, std::vector(row.size(), trail::RowDecoder::Use::Value), {})
      .decode(image, row, arena);
  std::string out;
  for (const Value& value : row) {
    if (value.is_absent()) continue;
    require(value.kind() != Value::Kind::Text || is_valid_utf8(value.view()), "text is UTF-8");
    append_json(out, value);
    append_identity(out, value);
  }
}

void decode_change(const trail::Change& change) try {
  for (const std::optional<trail::Image>& image : {change.before, change.old_key, change.after}) {
    if (image && change.table != nullptr) decode_values(*change.table, *image);
  }
  trail::split_user_tokens(change.record.user_tokens);
} catch (const RowError&) {
  return;  // an error policy may continue
}

void read_transactions(FileSystem& files) {
  trail::Reader reader(files, {.trail = "tr", .definitions = {sample_table()}, .buffer_bytes = 1024});
  std::optional<Position> last_end;
  while (const trail::Transaction* transaction = reader.next_transaction()) {
    require(last_end < transaction->end.position, "each transaction ends behind the one before");
    last_end = transaction->end.position;
    for (const trail::TableDef* table : transaction->tables) {
      trail::name_parts(*table);
      for (const trail::ColumnDef& column : table->columns) trail::type_of(column);
    }
    while (const trail::Change* change = reader.next_change()) decode_change(*change);
    reader.seek(trail::Cursor(transaction->end));
  }
}

void browse_records(FileSystem& files) {
  trail::Browser browser(files, {.trails = {"tr"}});
  while (const trail::Browser::Item* item = browser.next()) {
    if (item->change == nullptr) continue;
    if (item->change->after) trail::split_cells(*item->change->after);
  }
}

void read_trail(std::string_view input) {
  GivenFiles files;
  for (const std::string_view file : parts_of(input.substr(input.empty() ? 0 : 1)))
    files.contents[fmt::format("tr{:09}{}", files.contents.size(),
                               file.starts_with("\x1F\x8B") ? ".gz" : "")] = file;
  input.starts_with('B') ? browse_records(files) : read_transactions(files);
}

std::vector<std::string> trail_seeds() {
  std::vector<std::string> seeds;
  for (const trail::WriterOptions& options : std::vector<trail::WriterOptions>{
           {}, {.order = trail::ByteOrder::Little}, {.self_describing = false}, {.extended = true}}) {
    const std::vector<std::string> files = sample_trail(options);
    for (const char way : {'R', 'B'}) seeds.push_back(fmt::format("{}{}", way, fmt::join(files, kNextPart)));
  }
  return seeds;
}

const bool kHasTrail = add_target({"trail", trail_seeds, read_trail});

}  // namespace
}  // namespace trailkeep::fuzz
