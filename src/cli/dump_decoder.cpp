#include "dump_decoder.h"

#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/ddl.h"

namespace trailkeep::cli {

std::string ShownChange::column_name(size_t index) const {
  return index < table->columns.size() ? table->columns[index].name : fmt::format("#{}", index);
}

std::string_view ShownChange::first_problem() const {
  for (const ShownImage* image : {&before, &after}) {
    if (problem.empty() && !image->problems.empty()) return image->problems.begin()->second;
  }
  return problem;
}

const ShownChange& DumpDecoder::decode(const trail::Change& change) {
  arena_.clear();
  shown_.table = change.table;
  shown_.problem = change.problem;
  shown_.statement.clear();
  shown_.tokens.clear();
  for (ShownImage* image : {&shown_.before, &shown_.after}) {
    image->present = false;
    image->values.assign(change.table ? change.table->columns.size() : 0, Value());
    image->problems.clear();
  }

  add_image(change.old_key, shown_.before);
  add_image(change.before, shown_.before);
  add_image(change.after, shown_.after);
  const bool has_own_tokens = !change.record.user_tokens.empty() || !change.before_record;
  add_tokens(has_own_tokens ? change.record.user_tokens : change.before_record->user_tokens);
  if (change.kind == trail::Change::Kind::Ddl) {
    shown_.statement = change.ddl->statement;
    if (!is_valid_utf8(shown_.statement)) shown_.statement = printable(shown_.statement);
  }
  return shown_;
}

void DumpDecoder::add_image(const std::optional<trail::Image>& image, ShownImage& into) {
  if (!image) return;
  const trail::TableDef& table = *shown_.table;
  auto decoder = decoders_.find(&table);
  if (decoder == decoders_.end()) {
    const std::vector uses(table.columns.size(), trail::RowDecoder::Use::Value);
    decoder = decoders_.try_emplace(&table, table, uses, options_).first;
  }
  try {
    if (!table.columns.empty()) {
      decoder->second.decode(*image, into.values, arena_);
      into.present = true;
      return;
    }
  } catch (const Error&) {
    into.present = false;  // tried again below, value by value
  }
  try {
    add_cells(*image, decoder->second, into);
    into.present = true;
  } catch (const Error& error) {
    shown_.problem = error.what();
  }
}

void DumpDecoder::add_cells(const trail::Image& image, trail::RowDecoder& decoder, ShownImage& into) {
  const bool undefined = shown_.table->columns.empty();
  for (const trail::Cell& cell : trail::split_cells(image)) {
    if (cell.column >= into.values.size()) into.values.resize(cell.column + size_t{1});
    Value& value = into.values[cell.column];
    value = cell.null ? Value::null() : Value::bytes(cell.bytes);
    if (undefined) {
      if (!cell.null) into.problems[cell.column] = "no definition; give one with --defs";
      continue;
    }
    try {
      value = decoder.decode(cell, image.order, arena_);
    } catch (const Error& error) {
      into.problems[cell.column] = error.what();
    }
  }
}

void DumpDecoder::add_tokens(std::string_view area) {
  try {
    for (const auto& [name, value] : trail::split_user_tokens(area)) {
      shown_.tokens.emplace_back(printable(name),
                                 is_valid_utf8(value) ? Value::text(value) : Value::bytes(value));
    }
  } catch (const Error& error) {
    shown_.problem = error.what();
  }
}

}  // namespace trailkeep::cli
