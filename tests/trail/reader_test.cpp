#include <filesystem>

#include "fixture.h"
#include "trailkeep/trail/ddl.h"

namespace trailkeep::trail {
namespace {

class Transactions : public TrailTest {
 protected:
  const Value one = Value::integer(1);
  const Value two = Value::integer(2);
  const std::vector<Value> old_row{one, Value::text("old")};
  const std::vector<Value> new_row{one, Value::text("new")};
  const std::vector<Value> key_one{one, {}};
  const std::vector<Value> key_two{two, {}};

  void write_every_layout(Writer& into) const {
    into.begin("00000000/05002818", "717", kCommitTime);
    into.add({Layout::Insert, &table, {}, old_row, {{"Who", "me"}}, "AAAB"});
    into.add({Layout::Update, &table, old_row, new_row, {{"Who", "you"}}, "AAAC"});
    into.add({Layout::Update, &table, {}, new_row});
    into.add({Layout::UnifiedUpdate, &table, old_row, new_row});
    into.add({Layout::UnifiedUpdate, &table, old_row, key_two});
    into.add({Layout::KeyUpdate, &table, key_one, key_two});
    into.add({Layout::BeforeImage, &table, old_row});
    into.add({Layout::KeyUpdate, &table, key_one, key_two});
    into.add({Layout::BeforeImage, &table, old_row});
    into.add({Layout::Delete, &table, key_two});
    into.add({Layout::Truncate, &table});
    into.add({Layout::BeforeImage, &table, new_row});
    into.commit();
    into.flush();
  }
  const std::string every_layout =
      "00000000/05002818 I(1,old) U(1,old)(1,new) U(1,new) U(1,old)(1,new) U(1,old)(2,_) U(1,_)(2,_) "
      "U(1,old)(1,_)(2,_) U(1,old) D(2,_) T U(1,new)";
};

TEST_F(Transactions, ReadTheSameFromTheBufferFromDiskAndAcrossFiles) {
  for (const uint64_t file_bytes : {1, 600, 1 << 20}) {
    const std::string trail = scratch / fmt::format("{}/tr", file_bytes);
    Writer into(real_files(), {.trail = trail, .file_bytes = file_bytes});
    write_every_layout(into);
    write_every_layout(into);
    for (const size_t buffer_bytes : {0, 1 << 20}) {
      const auto from = reader({.trail = trail, .buffer_bytes = buffer_bytes});
      const Transaction* first = from->next_transaction();
      ASSERT_TRUE(first);
      EXPECT_EQ(first->records, 13);
      EXPECT_EQ(first->id, "717");
      EXPECT_EQ(first->commit_time, kCommitTime);
      ASSERT_EQ(first->tables.size(), 1);
      EXPECT_EQ(*first->tables[0], table);
      EXPECT_EQ(describe(*from, *first), every_layout);
      from->restart_transaction();
      EXPECT_EQ(describe(*from, *first), every_layout);
      from->restart_transaction();
      EXPECT_EQ(from->next_change()->table, first->tables[0]);
      EXPECT_EQ(drain(*from), Strings{every_layout});
      EXPECT_EQ(from->bytes_behind(), 0);
    }
  }
}

TEST_F(Transactions, AnExcerptIsTheChangeAlone) {
  for (const bool self_describing : {true, false}) {
    const test::Scratch folder;
    Writer into(real_files(), {folder / "tr", ByteOrder::Little, self_describing, 1});
    write_every_layout(into);
    const auto from = reader({.trail = folder / "tr", .definitions = {table}});
    ASSERT_TRUE(from->next_transaction());
    while (const Change* change = from->next_change()) {
      const auto again = reader({.trail = folder.write("excerpt", from->excerpt())});
      const Transaction* transaction = again->next_transaction();
      ASSERT_TRUE(transaction);
      EXPECT_EQ(transaction->id, "717");
      EXPECT_EQ(transaction->commit_time, kCommitTime);
      EXPECT_EQ(describe(*again, *transaction), "00000000/05002818 " + describe(*change));
      again->restart_transaction();
      const Change* copy = again->next_change();
      EXPECT_EQ(*copy->table, table);
      EXPECT_EQ(copy->record.io_type, change->record.io_type);
      EXPECT_EQ(copy->record.row_id, change->record.row_id);
      EXPECT_EQ(copy->record.user_tokens, change->record.user_tokens);
      EXPECT_EQ(copy->before_record.has_value(), change->before_record.has_value());
      EXPECT_EQ(again->header_field("FileSeqno"), std::to_string(change->record.position.seqno));
    }
  }
}

TEST_F(Transactions, AnExcerptHoldsADefinitionWiderThanARecord) {
  for (int i = 0; i < 2000; ++i) table.columns.push_back(varchar_column(fmt::format("COLUMN_{}", i), 5));
  std::vector<Value> row(table.columns.size());
  row.back() = Value::text("last");
  const auto into = writer({.self_describing = false});
  into->begin("1", "", kCommitTime);
  into->add({.table = &table, .after = row});
  into->commit();
  into->flush();
  const auto from = reader({.definitions = {table}});
  ASSERT_TRUE(from->next_transaction() && from->next_change());
  const auto again = reader({.trail = scratch.write("excerpt", from->excerpt())});
  ASSERT_TRUE(again->next_transaction());
  EXPECT_THAT(describe(*again->next_change()), ::testing::EndsWith(",_,last)"));
}

TEST_F(Transactions, CarryTokensAndRowIds) {
  write_every_layout(*writer());
  const auto from = reader();
  ASSERT_TRUE(from->next_transaction());
  const RecordInfo record = from->next_change()->record;
  EXPECT_EQ(record.row_id, "AAAB");
  EXPECT_EQ(operation_name(record.io_type), "INSERT");
  EXPECT_EQ(find_user_token(record.user_tokens, "WHO"), "me");
  EXPECT_EQ(find_user_token(record.user_tokens, "me"), std::nullopt);
  EXPECT_THAT(error_of([] { find_user_token("cut", "cut"); }), is_error(errors::kBadValue));
}

TEST_F(Transactions, ABeforeRecordPairsOnlyWithItsOwnTable) {
  TableDef other = table;
  other.name = "PDB.SHOP.OTHER";
  const auto into = writer();
  into->begin("1", "", kCommitTime);
  into->add({Layout::BeforeImage, &table, old_row});
  into->add({Layout::Update, &other, {}, new_row});
  into->commit();
  into->flush();
  EXPECT_EQ(drain(*reader()), Strings{"1 U(1,old) U(1,new)"});
  EXPECT_EQ(name_parts(other), (Strings{"PDB", "SHOP", "OTHER"}));
  EXPECT_EQ(name_parts({R"("a.b"."c""d".e"f)"}), (Strings{"a.b", "c\"d", "e\"f"}));
}

TEST_F(Transactions, ListEachOfManyTablesOnce) {
  const auto into = writer();
  into->begin("1", "", kCommitTime);
  for (int i = 0; i < 80; ++i) {
    table.name = fmt::format("S.T{}", i % 40);
    into->add({.table = &table, .after = old_row});
  }
  into->commit();
  into->flush();
  const auto from = reader();
  EXPECT_EQ(from->next_transaction()->tables.size(), 40);
}

TEST_F(Transactions, WhatCannotBeReadComesOutWithItsTable) {
  const auto into = writer();
  into->begin("1", "", kCommitTime);
  into->add({.layout = Layout::Raw, .table = &table, .io_type = 116, .data = "piece"});
  into->add({.layout = Layout::Raw, .table = &table, .io_type = 77});
  into->add({.layout = Layout::Raw, .table = &table, .io_type = 134, .data = "scrambled"});
  into->add({.table = &table, .after = old_row, .continued = true});
  into->add({.table = &table, .after = old_row});
  into->add({.table = &table, .after = new_row});
  into->add(
      {.layout = Layout::Raw,
       .io_type = 160,
       .data =
           R"(,B3='SHOP',,B4='ITEM',,C1='alter table item add c default \'s\=\'',,B5='TABLE',,B6='ALTER',)"});
  into->commit();
  into->flush();

  const auto from = reader();
  EXPECT_EQ(describe(*from, *from->next_transaction()), "1 L ? ? ? ? I(1,new) S");
  from->restart_transaction();
  for (const char* cause : {"LOB", "type 77", "encrypted", "continued", "continued"}) {
    const Change* change = from->next_change();
    EXPECT_EQ(change->table->name, "SHOP.ITEM");
    EXPECT_THAT(std::string(change->problem), AllOf(HasSubstr(cause), HasSubstr("not supported")));
  }
  from->next_change();
  const Change* ddl = from->next_change();
  EXPECT_EQ(ddl->ddl->summary, "ALTER TABLE SHOP.ITEM");
  EXPECT_EQ(ddl->ddl->statement, "alter table item add c default 's='");
}

TEST_F(Transactions, ARecordWithAnImpossibleTimeIsRefusedAndDatesNoOther) {
  const auto into = writer();
  commit(*into, 1, {1});
  const size_t second = into->position().rba;
  commit(*into, 2, {2, 3});
  overwrite(0, test::contents_of(path(0)).replace(second + 16, 8, 8, '\0'));
  const auto from = reader();
  from->next_transaction();
  const Transaction* transaction = from->next_transaction();
  EXPECT_EQ(transaction->commit_time, kCommitTime);
  EXPECT_EQ(describe(*from, *transaction), "2 ? I(3,n)");
}

TEST_F(Transactions, EachRowIsReadByTheDefinitionAtItsPosition) {
  const auto into = writer();
  commit(*into, 1, {1});
  commit(*into, 2, {2});
  const size_t second_definition = into->position().rba;
  table.columns.insert(table.columns.begin() + 1, number_column("B"));
  const Value wide[] = {Value::integer(3), Value::text("7.5"), Value::text("n")};
  into->begin("3", "", kCommitTime);
  into->add({.table = &table, .after = wide});
  into->commit();
  into->flush();
  // A source may give the new definition the old one's index.
  std::string bytes = test::contents_of(path(0));
  bytes[second_definition + 8 + 27] = 1;
  bytes[bytes.rfind(std::string("H\0\0\x24", 4)) + 4 + 35] = 1;
  overwrite(0, bytes);

  const auto from = reader();
  const Cursor after_first = from->next_transaction()->end;
  const Cursor after_second = from->next_transaction()->end;
  EXPECT_EQ(drain(*from), Strings{"3 I(3,7.5,n)"});
  from->seek(after_first);
  EXPECT_EQ(drain(*from), (Strings{"2 I(2,n)", "3 I(3,7.5,n)"}));
  const auto restarted = reader();
  restarted->seek(after_second);
  EXPECT_EQ(drain(*restarted), Strings{"3 I(3,7.5,n)"});
}

TEST_F(Transactions, ATableMayShareAnEarlierDefinition) {
  const auto into = writer();
  commit(*into, 1, {1});
  const size_t start = into->position().rba;
  table.name = "SHOP.TWIN";
  table.columns[0].scale = 2;  // would show if this definition were used
  commit(*into, 2, {2});
  std::string bytes = test::contents_of(path(0));
  bytes[start + 8 + 7] = 3;
  bytes[start + 8 + 27] = 1;
  overwrite(0, bytes);
  const auto from = reader();
  from->next_transaction();
  const Transaction* second = from->next_transaction();
  EXPECT_EQ(second->tables[0]->name, "SHOP.TWIN");
  EXPECT_EQ(describe(*from, *second), "2 I(200,n)");
}

TEST_F(Transactions, DefinitionsFilesFillGapsAndMayOverride) {
  commit(*writer({.self_describing = false}), 1, {1});
  commit(*writer(), 2, {2});
  TableDef given = table;
  given.name = "shop.\"item\"";
  given.columns[0].scale = 1;
  EXPECT_EQ(drain(*reader({.definitions = {given}})), (Strings{"1 I(0.1,n)", "2 I(2,n)"}));
  EXPECT_EQ(drain(*reader({.definitions = {given}, .override_definitions = true})),
            (Strings{"1 I(0.1,n)", "2 I(0.2,n)"}));
  EXPECT_TRUE(reader()->next_transaction()->tables[0]->columns.empty());

  TableDef rival = given;
  rival.columns.pop_back();
  EXPECT_THAT(error_of([&] { reader({.definitions = {given, rival}}); }), is_error(errors::kBadDefinitions));
}

TEST_F(Transactions, OneLargerThanTheBufferIsReportedWhileItIsScanned) {
  commit(*writer(), 1, std::vector(20000, 7));
  std::vector<uint64_t> reports;
  bool interrupt = true;
  const auto from = reader({.buffer_bytes = 300000, .on_scan = [&](uint64_t records) {
                              reports.push_back(records);
                              if (records > 0 && std::exchange(interrupt, false))
                                fail(errors::kDiskTrouble, "stop");
                            }});
  EXPECT_THAT(error_of([&] { from->next_transaction(); }), testing::EndsWith("] stop"));
  ASSERT_TRUE(from->next_transaction());
  EXPECT_GT(reports.back(), 15000);
  size_t changes = 0;
  while (from->next_change()) ++changes;
  EXPECT_EQ(changes, 20000);

  from->restart_transaction();
  std::filesystem::resize_file(path(0), 1000000);
  EXPECT_THAT(error_of([&] {
                while (from->next_change()) continue;
              }),
              is_error(errors::kTrailChanged));
}

TEST_F(Transactions, AStandAloneFileNeedsNoNumber) {
  const auto from = reader();
  EXPECT_EQ(drain(*from), Strings{});
  EXPECT_FALSE(from->found_a_file());
  commit(*writer({.stand_alone = true}), 1, {1});
  EXPECT_EQ(drain(*from), Strings{"1 I(1,n)"});
  EXPECT_EQ(from->path_of(0), scratch / "tr");
  EXPECT_THAT(error_of([&] { writer({.stand_alone = true}); }), is_error(errors::kFileAccess));
}

TEST_F(Transactions, TheWriterRefusesWhatItCannotWriteExactly) {
  table.columns.push_back(date_column("DAY"));
  const auto into = writer();
  into->begin("1", "", kCommitTime);
  const std::string huge(70000, 'x');
  const std::pair<std::vector<Value>, const char*> cases[] = {
      {{Value::text("1.5"), {}, {}}, "column ID: the number has digits beyond"},
      {{Value::text("1e19"), {}, {}}, "does not fit"},
      {{one, Value::text(huge), {}}, "do not fit a trail record"},
      {{one, {}, Value::text("2024-02-30")}, "column DAY"},
      {{one, {}, Value::text("2024-02-03 00:00:00.5")}, "cannot hold"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { into->add({.table = &table, .after = bad.first}); }), HasSubstr(bad.second));
  }
  const Value good[] = {one, {}, Value::text("2024-02-03")};
  into->add({.table = &table, .after = good});
  into->commit();
  into->flush();
  EXPECT_EQ(drain(*reader()), Strings{"1 I(1,_,2024-02-03 00:00:00)"});
}

}  // namespace
}  // namespace trailkeep::trail
