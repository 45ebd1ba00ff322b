#include "excerpt.h"

#include <algorithm>

#include "file_facts.h"
#include "trailkeep/trail/row_decoder.h"

namespace trailkeep::trail {
namespace {

void append_excerpt_metadata(std::string& out, const TableDef& table, ByteOrder order, Instant time) {
  database_record(database_of(table), 1, order, time).append_to(out);
  table_record(table, 1, 1, order, time).append_to(out);
}

std::string without_columns(const Image& image, std::span<const uint16_t> left_out) {
  std::string kept;
  const char* start = image.bytes.data();
  for (const Cell& cell : split_cells(image)) {
    const char* end = cell.bytes.data() + cell.bytes.size();
    if (std::ranges::count(left_out, cell.column) == 0) kept.append(start, end);
    start = end;
  }
  return kept;
}

// Some updates hold two column lists, behind the length of the first.
std::string data_without(const Record& record, const Change& change, std::span<const uint16_t> left_out) {
  if (record.io_type() < io::kKeyUpdate) return without_columns({record.data, record.order}, left_out);
  const bool is_unified = record.io_type() != io::kKeyUpdate;
  std::string data(is_unified ? sizeof(uint32_t) : sizeof(uint16_t), '\0');
  const std::string old =
      without_columns((is_unified ? change.before : change.old_key).value_or(Image()), left_out);
  if (is_unified) {
    store<uint32_t>(data.data(), old.size(), record.order);
  } else {
    store<uint16_t>(data.data(), old.size(), record.order);
  }
  return data + old + without_columns(*change.after, left_out);
}

}  // namespace

std::string make_excerpt(std::span<const Record* const> records, const Change& change,
                         const Transaction& transaction, std::span<const uint16_t> left_out) {
  const bool drops_columns = !left_out.empty() && change.kind != Change::Kind::Truncate;
  if (drops_columns && !change.before && !change.after) return "";
  if (drops_columns && change.kind == Change::Kind::Unsupported) return "";
  const Record& last = *records.back();
  std::string out = last.file->header.bytes;
  const TableDef* table = last.table.definition;
  const bool defined = table && !table->columns.empty();
  if (defined) append_excerpt_metadata(out, *table, last.order, transaction.commit_time);

  for (const Record* record : records) {
    const bool first = record == records.front();
    NewRecord copy(*record);
    try {
      if (drops_columns) copy.data = data_without(*record, change, left_out);
    } catch (const Error&) {
      return "";
    }
    if (defined) {
      copy.index_table(1);
    } else {
      copy.name_table(table ? table->name : "");
    }
    copy.set(head::kIndicator, transaction_indicator(first, record == &last));
    store<uint64_t>(copy.head.data() + head::kTime, to_julian(transaction.commit_time), copy.order);
    copy.add_row_id(read_system_tokens(*record).row_id);
    if (first) copy.add_transaction(transaction.csn ? transaction.csn->text() : "", transaction.id);
    copy.append_to(out);
  }
  return out;
}

}  // namespace trailkeep::trail
