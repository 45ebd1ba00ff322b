#include "file_facts.h"

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep::trail {
namespace {

// Room for the 4,096 columns of Oracle's widest table, with the longest names.
constexpr size_t kMaxDefinitionBytes = size_t{4} << 20;

constexpr const char* kUnreadableDefinition =
    "the table's definition in the trail is damaged, or it is encrypted, which is not supported";

DatabaseDef database_in_header(const Record& record) {
  const FileHeader& header = record.file->header;
  return {header.database_charset, header.national_charset, header.time_zone};
}

std::string_view checked_table_name(const Record& record) {
  if (!is_valid_utf8(record.table_name())) {
    record.file->fail_at(record.rba, "a table name that is not UTF-8 is not supported",
                         errors::kNotSupported);
  }
  return record.table_name();
}

template <typename Versions>
auto in_force_at(const Versions& versions, uint64_t rba) {
  const auto after = std::ranges::partition_point(versions, [&](const auto& it) { return it.rba < rba; });
  return after == versions.begin() ? nullptr : &*std::prev(after);
}

}  // namespace

void Catalog::learn(Record& record) {
  switch (static_cast<MetadataKind>(record.byte(head::kOrigin))) {
    case MetadataKind::Database: learn_database(record); return;
    case MetadataKind::Table:
      // A definition states its own length, so one that is joined wrongly cannot be read.
      if (continued_data_.size() < kMaxDefinitionBytes) continued_data_ += record.data;
      if (record.is_continued()) return;
      record.table = read_table(record, std::exchange(continued_data_, {}));
      add_table(record.number<uint16_t>(head::kTableIndex), record);
      return;
    case MetadataKind::TableReference: {
      record.table = table_by_index(record.number<uint16_t>(head::kTableIndex), record);
      TableDef table = *record.table.definition;
      table.name = checked_table_name(record);
      record.table.definition = definitions_->resolve(std::move(table));
      add_table(by_index_.size(), record);
      return;
    }
  }
  record.file->fail_at(record.rba,
                       fmt::format("metadata of kind {} is not supported", record.byte(head::kOrigin)));
}

void Catalog::learn_database(const Record& record) {
  DatabaseVersion version{record.rba, record.number<uint16_t>(head::kDatabaseIndex)};
  try {
    version.database = parse_database_definition(record.data, record.order);
  } catch (const Error&) {
    version.database.reset();  // reported with the first change that needs it
  }
  databases_.push_back(std::move(version));
}

RecordTable Catalog::read_table(const Record& record, std::string_view data) const {
  const std::string_view name = checked_table_name(record);
  const auto index = record.number<uint16_t>(head::kDatabaseIndex);
  const auto found = std::find_if(databases_.rbegin(), databases_.rend(),
                                  [&](const DatabaseVersion& version) { return version.index == index; });
  const std::optional<DatabaseDef> database =
      found == databases_.rend() ? database_in_header(record) : found->database;

  TableDef table;
  try {
    if (database) table = parse_table_definition(data, record.order);
  } catch (const Error&) {
    table = {};  // reported with the table's first change
  }
  const char* problem = table.columns.empty() ? kUnreadableDefinition : nullptr;
  if (table.columns.size() > kMaxColumns) {
    static const std::string kTooWide =
        fmt::format("a table of more than {} columns is not supported", kMaxColumns);
    problem = kTooWide.c_str();
  }
  const DatabaseDef owner = database.value_or(database_in_header(record));
  return {definitions_->resolve(table_in(owner, name, std::move(table))), problem};
}

void Catalog::add_table(size_t index, const Record& record) {
  if (index >= by_index_.size()) by_index_.resize(index + 1);
  by_index_[index].push_back({record.rba, record.table});
  by_name_[record.table.definition->name].push_back({record.rba, record.table});
}

void Catalog::forget_from(uint64_t rba) {
  const auto is_later = [&](const auto& version) { return version.rba >= rba; };
  for (Versions& versions : by_index_) std::erase_if(versions, is_later);
  while (!by_index_.empty() && by_index_.back().empty()) by_index_.pop_back();
  for (auto& [name, versions] : by_name_) std::erase_if(versions, is_later);
  std::erase_if(databases_, is_later);
  continued_data_.clear();
}

RecordTable Catalog::table_by_index(size_t index, const Record& record) const {
  const TableVersion* version =
      index < by_index_.size() ? in_force_at(by_index_[index], record.rba) : nullptr;
  if (!version) {
    record.file->fail_at(record.rba,
                         fmt::format("damaged: table index {} is not defined in this file", index));
  }
  return version->table;
}

RecordTable Catalog::table_by_name(const Record& record) {
  if (record.table_name().empty()) return {};
  auto found = by_name_.find(record.table_name());
  if (found == by_name_.end()) found = by_name_.emplace(checked_table_name(record), Versions()).first;
  Versions& versions = found->second;
  if (const TableVersion* version = in_force_at(versions, record.rba)) return version->table;

  const RecordTable table{definitions_->resolve(table_in(database_in_header(record), found->first))};
  versions.insert(versions.begin(), {0, table});
  return table;
}

}  // namespace trailkeep::trail
