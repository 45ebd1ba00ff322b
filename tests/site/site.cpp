#include "site/site.h"

#include <fmt/format.h>

#include <algorithm>

#include "trailkeep/base/text.h"

namespace trailkeep::test {
namespace {

std::vector<Value> values_of(const Row& row) {
  std::vector<Value> values;
  values.reserve(row.size());
  for (const Cell& cell : row) {
    values.push_back(cell.kind == Value::Kind::Text    ? Value::text(cell.text)
                     : cell.kind == Value::Kind::Bytes ? Value::bytes(cell.text)
                     : cell.kind == Value::Kind::Null  ? Value::null()
                                                       : Value());
  }
  return values;
}

}  // namespace

trail::TableDef keyed_table(std::string name, const std::vector<std::string>& text_columns) {
  trail::TableDef table{std::move(name), {trail::as_key(trail::number_column("ID", 10, 0))}};
  for (const std::string& column : text_columns) table.columns.push_back(trail::varchar_column(column, 100));
  return table;
}

Instant at(std::string_view utc) { return to_instant(parse_date_time(utc).value()); }

void Site::yaml(const std::string& rest) { group_file_ = folder.write("g.yaml", "group: g\n" + rest); }

void Site::prm(const std::string& rest) { group_file_ = folder.write("g.prm", "REPLICAT g\n" + rest); }

std::string Site::trail_file(uint32_t seqno) const { return fmt::format("{}{:09}", trail_prefix(), seqno); }

trail::Writer& Site::writer(trail::WriterOptions options) {
  if (!writer_) {
    real_files().make_folders(folder / "dirdat");
    options.trail = trail_prefix();
    writer_ = std::make_unique<trail::Writer>(real_files(), options);
  }
  return *writer_;
}

void Site::add(const Edit& edit) {
  writer().add({edit.layout, edit.table, values_of(edit.before), values_of(edit.after), edit.tokens});
}

void Site::begin(uint64_t csn, std::optional<Instant> time, const std::string& id) {
  writer().begin(std::to_string(csn), id.empty() ? fmt::format("1.{}", csn) : id,
                 time.value_or(at("2026-01-01") + std::chrono::seconds(csn)));
}

void Site::commit(uint64_t csn, const std::vector<Edit>& edits, std::optional<Instant> time,
                  const std::string& id) {
  begin(csn, time, id);
  for (const Edit& edit : edits) add(edit);
  writer().commit();
  writer().flush();
}

std::vector<std::string> Site::command(std::vector<std::string> words,
                                       const std::vector<std::string>& options) const {
  words.insert(words.begin(), program_path("trailkeep"));
  words.insert(words.end(), {group_file_, "--trail", trail_prefix(), "--target", db.url(), "--state-dir",
                             folder / "state"});
  words.insert(words.end(), options.begin(), options.end());
  return words;
}

Outcome Site::call(std::vector<std::string> words, const std::vector<std::string>& options,
                   const Launch& launch) const {
  return test::run(command(std::move(words), options), {launch.environment, folder.path()});
}

Outcome Site::follow(const Outcome& message, const std::string& start, const std::string& options) const {
  const std::string said = message.out + message.err;
  const size_t from = said.find("trailkeep " + start);
  if (from == std::string::npos) throw std::runtime_error("no `trailkeep " + start + "` in: " + said);
  const size_t end = std::min(said.find('\n', from), said.find(", then", from));
  const std::string arguments = said.substr(from, end - from).substr(std::string_view("trailkeep").size());
  return test::run({"/bin/sh", "-c", program_path("trailkeep") + arguments + " " + options},
                   {{}, folder.path()});
}

void Site::commit_ddl(uint64_t csn, const std::string& table, const std::string& statement) {
  std::string escaped;
  for (const char byte : statement)
    escaped +=
        (std::string_view("\\',=()").find(byte) != std::string_view::npos ? "\\" : "") + std::string(1, byte);
  const size_t dot = table.find('.');
  const std::string data =
      fmt::format(",B3='{}',,B4='{}',,B5='TABLE',,B6='{}',,C1='{}',", table.substr(0, dot),
                  table.substr(dot + 1), to_upper(statement.substr(0, statement.find(' '))), escaped);
  begin(csn);
  writer().add({.layout = Layout::Raw, .io_type = 160, .data = data});
  writer().commit();
  writer().flush();
}

std::string Site::value_so_far(const std::string& sql) const {
  try {
    return db.rows(sql).at(0);
  } catch (const std::exception&) {
    return "";
  }
}

std::string Site::own_table(const std::string& name) const {
  return (db.engine() == Engine::PostgreSql ? "trailkeep." : "trailkeep_") + name;
}

std::string Site::time_text(const std::string& column) const {
  switch (db.engine()) {
    case Engine::PostgreSql: return fmt::format("to_char({}, 'YYYY-MM-DD HH24:MI:SS.US')", column);
    case Engine::MySql: return fmt::format("date_format({}, '%Y-%m-%d %H:%i:%s.%f')", column);
    default:
      return fmt::format(
          "datetime(substr({0}, 1, 19) || iif(substr({0}, -6, 1) in ('+', '-'), substr({0}, -6), '')) || "
          "iif(substr({0}, 20, 1) = '.', substr({0}, 20, 7), '.000000')",
          column);
  }
}

std::string Site::timestamp_type() const {
  return db.engine() == Engine::MySql ? "datetime(6)" : "timestamp(6)";
}

std::string Site::exact_text_type() const {
  return db.engine() == Engine::MySql ? "varchar(20) collate " + exact_mysql_collation() : "varchar(20)";
}

}  // namespace trailkeep::test
