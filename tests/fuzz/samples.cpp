#include "fuzz/samples.h"

#include "support/scratch.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::fuzz {

const trail::TableDef& sample_table() {
  using namespace trail;
  static const TableDef table{
      "SHOP.ITEM",
      {as_key(number_column("ID", 9, 0)), varchar_column("NAME", 100), char_column("CODE", 4),
       number_column("AMOUNT"), double_column("RATIO"), date_column("DAY"), timestamp_column("SEEN"),
       timestamp_tz_column("SENT"), raw_column("Raw bytes", 16)}};
  return table;
}

std::vector<std::string> sample_trail(trail::WriterOptions options) {
  using Layout = trail::NewChange::Layout;
  std::vector<Value> row;
  for (const char* text : {"1", "Zoë", "ab", "-12.5e3", "0.25", "2026-03-01 10:00:00",
                           "2026-03-01 10:00:00.5", "2026-03-01 10:00:00.028+05:30", "\1\2"})
    row.push_back(Value::text(text));
  std::vector<Value> sparse(row.size());
  sparse[0] = Value::integer(2);
  sparse[1] = Value::null();
  const Instant time{std::chrono::seconds(1'800'000'000)};
  const trail::TableDef* table = &sample_table();

  const test::Scratch folder;
  options.trail = folder / "tr";
  options.created = time;
  trail::Writer writer(real_files(), options);
  writer.begin("100", "1.2.3", time);
  writer.add({Layout::Insert, table, {}, row, {{"TKN-USER", "scott"}}, "AAAR"});
  writer.add({Layout::Update, table, row, sparse});
  writer.add({Layout::KeyUpdate, table, sparse, sparse});
  writer.commit();
  writer.begin("101", "1.2.4", time);
  writer.add({Layout::Truncate, table});
  writer.abandon();
  writer.add_restart_record(trail::Restart::AfterCrash);
  writer.begin("102", "1.2.5", time);
  writer.add({Layout::UnifiedUpdate, table, sparse, row});
  writer.add({Layout::Raw, table, {}, {}, {}, {}, 116, "a piece of a large value"});
  writer.roll_over();
  writer.add({Layout::Raw,
              nullptr,
              {},
              {},
              {},
              {},
              160,
              ",C1='ALTER TABLE SHOP.ITEM ADD X INT',B3='SHOP',B4='ITEM'"});
  writer.add({Layout::Delete, table, sparse});
  writer.commit();
  writer.flush();

  std::vector<std::string> files;
  for (const trail::ListedFile& file : trail::list_trail(real_files(), options.trail))
    files.push_back(test::contents_of(file.path));
  return files;
}

}  // namespace trailkeep::fuzz
