#include "trailkeep/history/store.h"

#include "recorder.h"
#include "trailkeep/base/log.h"
#include "trailkeep/history/layout.h"

namespace trailkeep::history {

using target::integer_column;
using target::name_column;
using target::text_column;

void refuse_sharing(const TableName& table, std::string_view source, std::string_view other_source) {
  fail(ExitCode::Config,
       "{} and {} would share history table {}; give them different names, as in `history: audit.other_*`",
       source, other_source, table.text());
}

Store::Store(target::Target& target, std::string group)
    : target_(target),
      group_(std::move(group)),
      owners_(target, {.name = "history_tables",
                       .columns = {name_column("table_name"), name_column("group_name"),
                                   text_column("source_table")}}),
      definitions_(target, {.name = "history_definitions",
                            .columns = {name_column("group_name"), name_column("table_name"),
                                        integer_column("version"), integer_column("first_seq"),
                                        text_column("definition")},
                            .key_columns = 3}) {}

bool Store::has_rows() { return !definitions_.read({Value::text(group_)}).empty(); }

void Store::resume(uint64_t next_seq) {
  next_seq_ = next_seq;
  for (auto& [name, version] : latest_) version = {};
  for (const OwnedRow& row : definitions_.read({Value::text(group_)})) {
    Version& latest = latest_[std::string(row[1].view())];
    if (target::count_in(row[2]) > latest.number)
      latest = {target::count_in(row[2]), std::string(row[4].view())};
  }
}

const TableSchema* Store::inspect(const TableName& name, const trail::TableDef& source) {
  const TableSchema* table = target_.describe(name);
  const std::vector<OwnedRow> owner = owners_.read({Value::text(name.text())});
  if (table != nullptr && (owner.empty() || table->name != name)) {
    fail(ExitCode::Config,
         "{} exists and is not a history table that trailkeep made; choose another name, or write to it with "
         "`target:` and `insertallrecords: true`",
         table->name.text());
  }
  if (!owner.empty() && owner[0][1].view() != group_) {
    fail(ExitCode::Config, "history table {} belongs to group {}", name.text(), owner[0][1].view());
  }
  if (!owner.empty() && owner[0][2].view() != source.name)
    refuse_sharing(name, owner[0][2].view(), source.name);
  return table;
}

void Store::prepare(const TableName& name, const params::MapSpec& map, const trail::TableDef& source) {
  const TableSchema wanted = wanted_table(target_, name, recorded_part(source, map));
  owners_.create_if_missing();
  definitions_.create_if_missing();

  const TableSchema* table = inspect(name, source);
  if (table == nullptr) {
    // Claimed first, because MySQL cannot roll a CREATE TABLE back.
    if (owners_.read({Value::text(name.text())}).empty()) {
      target_.begin();
      owners_.insert({Value::text(name.text()), Value::text(group_), Value::text(source.name)});
      target_.commit();
    }
    if (latest_[name.text()].number > 0)
      log::warn("history table {} has been dropped, and its past with it", name.text());
    target::ensure_table(target_, wanted);
    log::info("created history table {}", name.text());
    return;
  }

  const Evolution evolution = evolution_of(target_, *table, wanted);
  for (const TargetColumn& column : evolution.added) {
    target_.run_ddl(target_.add_column_sql(*target_.describe(name), column));
    log::info("added column {} to {}", column.name, name.text());
  }
  for (const TargetColumn& column : evolution.widened) {
    target_.run_ddl(target_.change_type_sql(*target_.describe(name), column));
    log::info("widened column {} of {} to {}", column.name, name.text(), to_string(column.type));
  }
}

std::unique_ptr<mapping::Plan> Store::bind(const mapping::Environment& environment,
                                           const params::MapSpec& map, const trail::TableDef& source,
                                           const TableSchema& table) {
  latest_[table.name.text()].confirmed_by = nullptr;
  return std::make_unique<Recorder>(*this, environment, map, source, table);
}

}  // namespace trailkeep::history
