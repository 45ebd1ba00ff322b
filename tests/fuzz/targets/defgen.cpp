// A DEFGEN file, in whatever encoding it states.
#include "trailkeep/trail/defgen.h"

#include "fuzz/samples.h"
#include "fuzz/target.h"
#include "trailkeep/trail/row_decoder.h"

namespace trailkeep::fuzz {
namespace {

void read_definitions(std::string_view input) {
  GivenFiles files;
  files.contents["a.def"] = input;
  const std::vector<trail::TableDef> tables = trail::load_definitions(files, "a.def");
  const std::string written = trail::format_definitions(tables);
  files.contents["a.def"] = written;
  must_accept("written definitions", [&] {
    require(trail::load_definitions(files, "a.def") == tables, "written definitions read back the same");
  });
  for (const trail::TableDef& table : tables) {
    trail::name_parts(table);
    for (const trail::ColumnDef& column : table.columns) trail::type_of(column);
    const trail::RowDecoder decoder(table, std::vector(table.columns.size(), trail::RowDecoder::Use::Value),
                                    {});
  }
}

std::vector<std::string> definition_seeds() {
  trail::TableDef odd{
      "PDB.\"a.b\".\"Größe\"", {trail::varchar_column("a \"b\"\\", 10)}, 0, 1, "Europe/Paris"};
  odd.columns[0].native_name = "character varying(10)";
  odd.uncaptured_columns = {"total"};
  odd.column_numbers = {3};
  odd.captured_since = "0/10";
  return {trail::format_definitions(std::vector{sample_table()}),
          trail::format_definitions(std::vector{odd, odd})};
}

const bool kHasDefgen = add_target({"defgen", definition_seeds, read_definitions});

}  // namespace
}  // namespace trailkeep::fuzz
