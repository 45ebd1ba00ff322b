#include "bindings.h"

#include <algorithm>
#include <array>

#include "trailkeep/trail/defgen.h"

namespace trailkeep::apply {
namespace {

namespace binding_column {
enum : size_t {
  kGroup,
  kSource,
  kTarget,
  kMapNumber,
  kDefinition,
  kUnmapped,
  kExcluded,
  kState,
  kLoad,
  kEmptiedAt,
  kMustExclude,
  kReused
};
}

// In the order of Load.
constexpr std::array<std::string_view, 3> kLoadNames = {"", "alone", "beside"};
// In the order of SourceState.
constexpr std::array<std::string_view, 7> kSourceStateNames = {
    "", "reloaded", "dropped", "filled unseen", "was excluded", "gone", "forgotten"};

template <typename Enum>
Enum named(std::span<const std::string_view> names, const Value& stored) {
  return static_cast<Enum>(std::ranges::find(names, to_text(stored)) - names.begin());
}

}  // namespace

Bindings::Bindings(target::Target& target, std::string group)
    : names_(target),
      group_(std::move(group)),
      table_(target,
             {.name = "bindings",
              .columns = {target::name_column("group_name"), target::name_column("source_table"),
                          target::name_column("target_table"), target::integer_column("map_number"),
                          target::text_column("definition"), target::text_column("unmapped_columns"),
                          target::text_column("excluded_columns"), target::text_column("source_state"),
                          target::text_column("loaded"), target::instant_column("emptied_at"),
                          target::text_column("must_exclude"), target::text_column("reused_columns")},
              .key_columns = 4}) {}

std::vector<BindingRecord> Bindings::read() {
  using namespace binding_column;
  std::vector<BindingRecord> bindings;
  for (const OwnedRow& row : table_.read({Value::text(group_)})) {
    BindingRecord& record = bindings.emplace_back(
        BindingRecord{.key = {to_text(row[kSource]), names_.table_of(to_text(row[kTarget])),
                              target::count_in(row[kMapNumber])},
                      .unmapped = names_in(row[kUnmapped]),
                      .excluded = names_in(row[kExcluded]),
                      .state = named<SourceState>(kSourceStateNames, row[kState]),
                      .must_exclude = names_in(row[kMustExclude]),
                      .reused = names_in(row[kReused])});
    if (row[kDefinition].is_null()) continue;
    record.definition = trail::parse_definitions(row[kDefinition].view(), table_.schema().name.text()).at(0);
    record.definition->name = record.key.source;
  }
  return bindings;
}

std::vector<Bindings::Writer> Bindings::writers_of(const TableName& table) {
  using namespace binding_column;
  std::vector<Writer> writers;
  const std::string stored = names_.stored(table);
  table_.visit({.where = target::Field{"target_table"} == Value::text(stored)},
               [&](std::span<const Value> row) {
                 writers.push_back({to_text(row[kGroup]),
                                    {to_text(row[kSource]), table, target::count_in(row[kMapNumber])},
                                    named<Load>(kLoadNames, row[kLoad]),
                                    named<SourceState>(kSourceStateNames, row[kState]),
                                    row[kEmptiedAt].is_null()
                                        ? std::nullopt
                                        : std::optional(to_instant(row[kEmptiedAt].as_date_time()))});
                 return true;
               });
  return writers;
}

void Bindings::write(const BindingRecord& record) {
  const BindingKey& key = record.key;
  table_.upsert(
      {Value::text(group_), Value::text(key.source), Value::text(names_.stored(key.target)),
       target::count_value(key.map_number),
       target::text_or_null(record.definition ? trail::format_definitions({&*record.definition, 1}) : ""),
       Value::text(to_json(record.unmapped)), Value::text(to_json(record.excluded)),
       target::text_or_null(kSourceStateNames.at(static_cast<size_t>(record.state))), Value(), Value(),
       Value::text(to_json(record.must_exclude)), Value::text(to_json(record.reused))});
}

void Bindings::note_load(const BindingKey& key, Load load) {
  table_.upsert({Value::text(group_), Value::text(key.source), Value::text(names_.stored(key.target)),
                 target::count_value(key.map_number), Value(), Value(), Value(), Value(),
                 target::text_or_null(kLoadNames.at(static_cast<size_t>(load)))});
}

void Bindings::note_emptied(const BindingKey& key, Instant now) {
  table_.upsert({Value::text(group_), Value::text(key.source), Value::text(names_.stored(key.target)),
                 target::count_value(key.map_number), Value(), Value(), Value(), Value(), Value(),
                 target::instant_value(now)});
}

void Bindings::erase(const BindingKey& key) {
  table_.erase({Value::text(group_), Value::text(key.source), Value::text(names_.stored(key.target)),
                target::count_value(key.map_number)});
}

}  // namespace trailkeep::apply
