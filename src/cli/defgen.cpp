#include "trailkeep/trail/defgen.h"

#include <map>

#include "commands.h"
#include "dump_filter.h"
#include "dump_output.h"
#include "trailkeep/base/log.h"

namespace trailkeep::cli {
namespace {

struct DefgenArguments {
  std::vector<std::string> trails;
  DumpConditions included;
  DumpConditions excluded;
};

void print_definitions(const DefgenArguments& arguments) {
  DumpFilter filter(arguments.included, arguments.excluded);
  trail::Browser browser(real_files(), {.trails = arguments.trails});
  std::map<std::string, const trail::TableDef*> latest;
  while (const trail::Browser::Item* item = browser.next()) {
    if (item->kind != trail::Browser::Item::Kind::Definition || !filter.passes(*item->table)) continue;
    const std::string& name = item->table->name;
    if (item->table->columns.empty()) {
      fail(errors::kTrailDamaged, "{}, RBA {}: the definition of {} is damaged or encrypted", item->path,
           item->rba, name);
    }
    const trail::TableDef* earlier = std::exchange(latest[name], item->table);
    if (earlier && earlier != item->table) {
      log::warn("{}, RBA {}: {} changes here; only its last definition is written", item->path, item->rba,
                name);
    }
  }
  if (latest.empty()) {
    fail(errors::kNothingDescribed,
         "the trail describes no {}table; trails carry definitions from format 12.2 on",
         arguments.included.tables.empty() && arguments.excluded.tables.empty() ? "" : "such ");
  }
  std::vector<trail::TableDef> tables;
  tables.reserve(latest.size());
  for (const auto& [name, table] : latest) tables.push_back(*table);
  std::string text = trail::format_definitions(tables);
  flush_to_standard_output(text);
}

}  // namespace

void add_defgen(Command program) {
  const auto given = std::make_shared<DefgenArguments>();
  program.subcommand("defgen", "Print a definitions file made from a trail's metadata")
      .arguments("TRAIL", given->trails, "A file, or a folder and prefix such as dirdat/tr")
      .option("--table", "NAME", given->included.tables, "Only these tables; * and ? are wildcards")
      .option("--exclude-table", "NAME", given->excluded.tables, "Not these tables")
      .examples("  trailkeep defgen dirdat/tr --table 'SHOP.*' > dirdef/shop.def")
      .action([given] { print_definitions(*given); });
}

}  // namespace trailkeep::cli
