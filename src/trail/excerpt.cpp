#include "excerpt.h"

#include "file_facts.h"

namespace trailkeep::trail {
namespace {

void append_excerpt_metadata(std::string& out, const TableDef& table, ByteOrder order, Instant time) {
  database_record(database_of(table), 1, order, time).append_to(out);
  table_record(table, 1, 1, order, time).append_to(out);
}

}  // namespace

std::string make_excerpt(std::span<const Record* const> records, const Transaction& transaction) {
  const Record& last = *records.back();
  std::string out = last.file->header.bytes;
  const TableDef* table = last.table.definition;
  const bool defined = table && !table->columns.empty();
  if (defined) append_excerpt_metadata(out, *table, last.order, transaction.commit_time);

  for (const Record* record : records) {
    const bool first = record == records.front();
    NewRecord copy(*record);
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
