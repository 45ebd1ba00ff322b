#include "footprint.h"

#include <algorithm>

namespace trailkeep::offline {
namespace {

using WriteKind = RowWrite::Kind;

class FootprintOutput final : public mapping::Output {
 public:
  Arena& arena() override { return arena_; }

  void write(const mapping::MappedRow& row) override {
    const RowWrite& write = row.write;
    Footprint& print = footprints.emplace_back(Footprint{write.kind});
    if (write.kind == WriteKind::Truncate || write.key == nullptr) return;
    print.key_columns = write.key->columns;
    const bool finds_row = write.kind != WriteKind::Insert;
    const bool sets_values = write.kind != WriteKind::Delete;
    if (finds_row) print.key = OwnedRow({write.key_values, print.key_columns.size()});
    if (sets_values) print.values = OwnedRow({write.values, write.table->columns.size()});
    std::string before;
    std::string after;
    for (size_t i = 0; i < print.key_columns.size(); ++i) {
      const Value set = sets_values ? write.values[print.key_columns[i]] : Value();
      append_identity(before, finds_row ? write.key_values[i] : set);
      append_identity(after, finds_row && set.is_absent() ? write.key_values[i] : set);
    }
    if (after != before) print.rows.push_back(std::move(after));
    print.rows.push_back(std::move(before));
  }

  std::optional<OwnedRow> find(const RowWrite& /*row*/) override {
    fail(errors::kRowsUnknown, "its filter needs the row's old values");
  }

  const mapping::LookupRow& look_up(const params::Lookup& /*lookup*/,
                                    std::span<const Value> /*parameters*/) override {
    fail(errors::kRowsUnknown, "its map runs a SQLEXEC");
  }

  std::vector<Footprint> footprints;

 private:
  Arena arena_;
};

}  // namespace

std::vector<Footprint> footprints_of(const apply::Binding& binding, const mapping::Plan::Input& input) {
  FootprintOutput output;
  mapping::Counts counts;
  binding.bound.plan->run(input, output, counts);
  return std::move(output.footprints);
}

bool is_row_as_before(target::Target& target, const apply::Binding& binding,
                      const mapping::Plan::Input& input, const Footprint& write) {
  if (!input.change.before || write.key.values().empty()) return false;
  // An update that leaves the row as it was gives the old values, as the target would hold them.
  trail::Change unchanged = input.change;
  unchanged.kind = trail::Change::Kind::Update;
  unchanged.after = unchanged.before;
  unchanged.old_key.reset();
  unchanged.before_record.reset();
  const std::vector<Footprint> old = footprints_of(binding, {unchanged, input.transaction});
  if (old.size() != 1 || old[0].kind != WriteKind::Update) return false;

  std::vector<size_t> compared;
  for (size_t i = 0; i < binding.table->columns.size(); ++i) {
    const std::vector<std::string>& by_name = binding.bound.outline.by_name;
    const bool is_replaced = write.kind == WriteKind::Delete
                                 ? std::ranges::count(by_name, binding.table->columns[i].name) > 0
                                 : !write.values[i].is_absent();
    if (!is_replaced || std::ranges::count(write.key_columns, i) > 0) continue;
    if (old[0].values[i].is_absent()) return false;
    compared.push_back(i);
  }
  bool is_same = true;
  target.find_rows(
      *binding.table, write.key_columns, write.key.values(), [&](auto /*names*/, std::span<const Value> row) {
        is_same =
            std::ranges::all_of(compared, [&](size_t i) { return same_value(row[i], old[0].values[i]); });
        return is_same;
      });
  return is_same;
}

}  // namespace trailkeep::offline
