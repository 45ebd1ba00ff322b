#include "dump_format.h"
#include "trailkeep/base/quoted_text.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/charset.h"

namespace trailkeep::cli {
namespace {

// Begins a member of the object that is open at the end of `out`.
std::string& json_key(std::string& out, std::string_view name) {
  if (out.back() != '{') out += ',';
  append_json_string(out, name);
  return out += ':';
}

// Empty text is null.
void json_member(std::string& out, std::string_view name, std::string_view text) {
  json_key(out, name);
  if (text.empty()) {
    out += "null";
  } else if (is_ascii(text) || is_valid_utf8(text)) {
    append_json_string(out, text);
  } else {
    append_json_string(out, printable(text));
  }
}

void json_number(std::string& out, std::string_view name, uint64_t number) {
  json_key(out, name) += std::to_string(number);
}

void json_flag(std::string& out, std::string_view name, bool flag) {
  json_key(out, name) += flag ? "true" : "false";
}

void json_hex(std::string& out, std::string_view bytes) { json_member(out, "hex", to_lower(to_hex(bytes))); }

void end_json_line(std::string& out, size_t start) {
  out += "}\n";
  escape_json_controls(out, start);
}

size_t begin_json_line(std::string& out, const DumpFormat::Item& item) {
  const size_t start = out.size();
  json_member(out += '{', "file", item.path);
  json_number(out, "rba", item.rba);
  return start;
}

void json_label(std::string& out, std::string_view name, size_t /*widest*/) {
  append_json_string(out, name);
  out += ':';
}

void json_image(std::string& out, std::string_view name, const ShownImage& image, const ShownChange& shown,
                ColumnLabels& keys) {
  json_key(out, name) += image.present ? "{" : "null";
  if (!image.present) return;
  for (size_t i = 0; i < image.values.size(); ++i) {
    if (image.values[i].is_absent()) continue;
    if (out.back() != '{') out += ',';
    keys.append(out, shown, i);
    const auto problem = image.problems.find(i);
    if (problem == image.problems.end()) {
      append_json(out, image.values[i]);
      continue;
    }
    json_hex(out += '{', image.values[i].has_view() ? image.values[i].view() : "");
    json_member(out, "error", problem->second);
    out += '}';
  }
  out += '}';
}

class JsonDump final : public DumpFormat {
 public:
  explicit JsonDump(DumpDetails details) : details_(details) {}

  void file_header(std::string& out, const Item& item) override {
    const size_t start = begin_json_line(out, item);
    json_key(out, "header") += '{';
    for (const auto& [name, value] : item.header->fields) json_member(out, name, value);
    out += '}';
    if (details_.hex) json_hex(out, item.header->bytes);
    end_json_line(out, start);
  }

  void definition(std::string& out, const Item& item) override {
    const size_t start = begin_json_line(out, item);
    json_member(out, "table", item.table->name);
    json_key(out, "columns") += '[';
    for (const trail::ColumnDef& column : item.table->columns) {
      json_member(out += out.back() == '[' ? "{" : ",{", "name", column.name);
      json_member(out, "type", to_string(trail::type_of(column)));
      json_flag(out, "key", column.key);
      json_number(out, "data_type", column.data_type);
      json_number(out, "subtype", column.subtype);
      json_number(out, "length", column.length);
      out += '}';
    }
    end_json_line(out += ']', start);
  }

  void restart(std::string& out, const Item& item) override {
    if (!details_.transactions) return;
    const size_t start = begin_json_line(out, item);
    json_member(out, "restart", item.after_crash ? "crash" : "clean");
    end_json_line(out, start);
  }

  void change(std::string& out, const Item& item, const ShownChange& shown) override {
    const trail::Change& change = *item.change;
    const size_t start = begin_json_line(out, item);
    json_member(out, "table", dump_table_name(change));
    json_member(out, "op", dump_operation(change));
    json_member(out, "csn", item.csn);
    json_member(out, "txid", item.transaction_id);
    json_member(out, "commit_time", to_iso(change.record.commit_time));
    json_image(out, "before", shown.before, shown, keys_);
    json_image(out, "after", shown.after, shown, keys_);
    json_key(out, "tokens") += '{';
    for (const auto& [name, value] : shown.tokens) append_json(json_key(out, name), value);
    out += '}';

    if (change.kind == trail::Change::Kind::Ddl) json_member(out, "statement", shown.statement);
    if (!shown.first_problem().empty()) json_member(out, "error", shown.first_problem());
    if (details_.transactions) {
      json_flag(out, "begin", item.begins_transaction);
      json_flag(out, "commit", item.ends_transaction);
    }
    const bool hex = details_.hex || !shown.problem.empty();
    if (details_.records || hex) append_records(out, change, hex);
    end_json_line(out, start);
  }

  void counts(std::string& out, const DumpCounts& counts) override {
    for (const auto& [table, row] : counts) {
      const size_t start = out.size();
      json_member(out += '{', "table", table);
      for (size_t i = 0; i < row.size(); ++i) json_number(out, kDumpOperations[i], row[i]);
      end_json_line(out, start);
    }
  }

 private:
  static void append_records(std::string& out, const trail::Change& change, bool hex) {
    json_key(out, "records") += '[';
    for (const trail::RecordInfo* record : records_of(change)) {
      json_number(out += out.back() == '[' ? "{" : ",{", "rba", record->position.rba);
      json_number(out, "type", record->io_type);
      json_number(out, "length", record->bytes.size());
      json_member(out, "log_rba", std::to_string(record->log_rba));
      json_member(out, "log_position", std::to_string(record->log_position));
      json_member(out, "row_id", record->row_id);
      if (hex) json_hex(out, record->bytes);
      out += '}';
    }
    out += ']';
  }

  DumpDetails details_;
  ColumnLabels keys_{json_label};
};

}  // namespace

std::unique_ptr<DumpFormat> make_json_dump(DumpDetails details) {
  return std::make_unique<JsonDump>(details);
}

}  // namespace trailkeep::cli
