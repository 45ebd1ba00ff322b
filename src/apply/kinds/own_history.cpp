// A table of the user's own that gathers versions of rows, as under INSERTALLRECORDS.

#include "trailkeep/mapping/images.h"
#include "user_table.h"
#include "writer.h"

namespace trailkeep::apply {
namespace {

void mark_truncate(const Writer& writer, const DdlReach& reach, const mapping::Plan::Input& input) {
  const trail::TableDef source = definition_for(writer, reach);
  Binding binding{.map = reach.map,
                  .source = &source,
                  .target = reach.table->name,
                  .table = reach.table,
                  .bound = mapping::bind_plan(writer.environment, *reach.map, source, *reach.table)};
  trail::Change change{
      .kind = trail::Change::Kind::Truncate, .table = &source, .record = input.change.record};
  change.record.io_type = trail::kTruncateRecordType;
  change.record.data = {};
  mapping::Counts& counts = writer.counts_of(reach);
  ++counts[writer.output.run(binding, {change, input.transaction}, {.singly = true}, counts)];
}

class OwnHistory final : public UserTable {
 public:
  OwnHistory() : UserTable({.name = "history", .is_users_own = true, .takes_late_changes = true}) {}

  bool must_follow(const params::MapSpec& /*map*/, DdlKind /*effect*/) const override { return false; }

  void follow_ddl(const Writer& writer, const DdlReach& reach, const Input& input) const override {
    if (keeps_removed_rows(*reach.map, reach.effect.kind)) return log_kept_rows(reach);
    if (reach.effect.kind == DdlKind::Truncate) return mark_truncate(writer, reach, input);
    warn_of_unshown(reach);
  }

  void begin_snapshot(const Writer& /*writer*/, Route& /*route*/, const Input& /*input*/) const override {}
};

}  // namespace

const TableKind& own_history_kind() {
  static const OwnHistory kind;
  return kind;
}

}  // namespace trailkeep::apply
