#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "dump_format.h"
#include "trailkeep/base/quoted_text.h"
#include "trailkeep/base/text.h"

namespace trailkeep::cli {
namespace {

void append_readable(std::string& out, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Absent: out += "(absent)"; break;
    case Value::Kind::Null: out += "NULL"; break;
    case Value::Kind::Text: append_quoted(out, value.view()); break;
    case Value::Kind::Bytes: out.append("0x").append(to_hex(value.view())); break;
    default: append_text(out, value);
  }
}

Value value_at(const ShownImage& image, size_t index) {
  return image.present && index < image.values.size() ? image.values[index] : Value();
}

void append_cell(std::string& out, const ShownImage& image, size_t index) {
  append_readable(out, value_at(image, index));
  if (const auto problem = image.problems.find(index); problem != image.problems.end()) {
    out.append(" (").append(printable(problem->second)).append(")");
  }
}

void append_label(std::string& out, std::string_view label, size_t width) {
  out += "  ";
  append_printable(out, label);
  out.append(width - std::min(width, count_characters(label)) + 2, ' ');
}

void append_hex_lines(std::string& out, std::string_view bytes, uint64_t rba) {
  constexpr size_t kBytesPerLine = 16;
  for (size_t at = 0; at < bytes.size(); at += kBytesPerLine) {
    std::string line(bytes.substr(at, kBytesPerLine));
    std::string hex;
    for (size_t pair = 0; pair < line.size(); pair += 2)
      hex.append(to_hex(line.substr(pair, 2))).push_back(' ');
    std::ranges::replace_if(
        line, [](char c) { return c < ' ' || c > '~'; }, '.');
    fmt::format_to(std::back_inserter(out), "  {:>10}  {:<40} {}\n", rba + at, hex, line);
  }
}

class TextDump final : public DumpFormat {
 public:
  explicit TextDump(DumpDetails details) : details_(details) {}

  void file_header(std::string& out, const Item& item) override {
    begin_line(out, item, "file header\n");
    for (const auto& [name, value] : item.header->fields) {
      append_label(out, name, std::string_view("DBCLIENTVERSIONSTRING").size());
      out.append(printable(value)).push_back('\n');
    }
    if (details_.hex) append_hex_lines(out, item.header->bytes, 0);
  }

  void definition(std::string& out, const Item& item) override {
    begin_line(out, item, fmt::format("definition {}\n", printable(item.table->name)));
    const size_t width = widest_name(*item.table);
    for (const trail::ColumnDef& column : item.table->columns) {
      append_label(out, column.name, width);
      out += fmt::format("{}{} (data type {}, subtype {}, length {})\n", to_string(trail::type_of(column)),
                         column.key ? ", key" : "", column.data_type, column.subtype, column.length);
    }
  }

  void restart(std::string& out, const Item& item) override {
    begin_line(out, item, item.after_crash ? "writer restarted after a crash\n" : "writer restarted\n");
  }

  void change(std::string& out, const Item& item, const ShownChange& shown) override {
    const trail::Change& change = *item.change;
    if (details_.transactions && item.begins_transaction) {
      out +=
          fmt::format("BEGIN {}\n", item.transaction_id.empty() ? "(no id)" : printable(item.transaction_id));
    }
    begin_line(out, item, dump_operation(change));
    append_printable(out += ' ', dump_table_name(change));
    if (!item.csn.empty()) append_printable(out += ", CSN ", item.csn);
    out.append(", ").append(to_iso(change.record.commit_time)).push_back('\n');

    if (shown.before.present || shown.after.present) append_columns(out, shown);
    if (change.kind == trail::Change::Kind::Ddl) {
      out += fmt::format("  {}: {}\n", printable(change.ddl->summary), printable(shown.statement));
    }
    if (!shown.problem.empty()) out += fmt::format("  not read: {}\n", printable(shown.problem));
    for (const auto& [name, value] : shown.tokens) {
      append_readable(out.append("  token ").append(printable(name)).append(": "), value);
      out += '\n';
    }
    append_records(out, item, details_.hex || !shown.problem.empty());
    if (details_.transactions && item.ends_transaction) out += "COMMIT\n";
  }

  void counts(std::string& out, const DumpCounts& counts) override {
    DumpCounts::mapped_type totals{};
    size_t width = std::string_view("table").size();
    for (const auto& [table, row] : counts) {
      width = std::max(width, count_characters(printable(table)));
      std::ranges::transform(totals, row, totals.begin(), std::plus());
    }
    const auto append_row = [&](const std::string& name, const auto& cells, const auto& sum) {
      out += fmt::format("{:<{}}", name, width);
      for (size_t i = 0; i < cells.size(); ++i) {
        if (i <= static_cast<size_t>(trail::Change::Kind::Truncate) || totals[i] > 0) {
          out += fmt::format(" {:>11}", cells[i]);
        }
      }
      out += fmt::format(" {:>11}\n", sum);
    };
    append_row("table", kDumpOperations, "total");
    for (const auto& [table, row] : counts)
      append_row(printable(table), row, std::reduce(row.begin(), row.end()));
    append_row("total", totals, std::reduce(totals.begin(), totals.end()));
  }

 private:
  static void begin_line(std::string& out, const Item& item, std::string_view what) {
    append_printable(out, item.path);
    out.append(", RBA ").append(std::to_string(item.rba)).append(": ").append(what);
  }

  void append_columns(std::string& out, const ShownChange& shown) {
    std::string absent;
    for (size_t i = 0; i < std::max(shown.before.values.size(), shown.after.values.size()); ++i) {
      if (value_at(shown.before, i).is_absent() && value_at(shown.after, i).is_absent()) {
        if (i < shown.table->columns.size())
          append_printable(absent += absent.empty() ? "" : ", ", shown.column_name(i));
        continue;
      }
      labels_.append(out, shown, i);
      if (shown.before.present) append_cell(out, shown.before, i);
      if (shown.before.present && shown.after.present) out += " -> ";
      if (shown.after.present) append_cell(out, shown.after, i);
      out += '\n';
    }
    if (!absent.empty()) out.append("  absent: ").append(absent).push_back('\n');
  }

  void append_records(std::string& out, const Item& item, bool hex) const {
    const trail::Change& change = *item.change;
    if (change.before_record && !change.has_two_records()) out += "  a before image, with no after image\n";
    if (!details_.records && !hex) return;
    for (const trail::RecordInfo* record : records_of(change)) {
      out += fmt::format("  record at RBA {}: type {}, {} bytes, log position {}/{}", record->position.rba,
                         record->io_type, record->bytes.size(), record->log_rba, record->log_position);
      if (!item.transaction_id.empty()) append_printable(out += ", transaction ", item.transaction_id);
      if (!record->row_id.empty()) append_printable(out += ", row id ", record->row_id);
      out += '\n';
      if (hex) append_hex_lines(out, record->bytes, record->position.rba);
    }
  }

  DumpDetails details_;
  ColumnLabels labels_{append_label};
};

}  // namespace

std::unique_ptr<DumpFormat> make_text_dump(DumpDetails details) {
  return std::make_unique<TextDump>(details);
}

}  // namespace trailkeep::cli
