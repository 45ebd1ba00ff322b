#pragma once

#include "table_kind.h"

namespace trailkeep::apply {

// A DDL record has no definition of its table, so the last that the map had stands in for it.
trail::TableDef definition_for(const Writer& writer, const DdlReach& reach);

// What a replica and a history table of the user's own have in common.
class UserTable : public TableKind {
 public:
  using TableKind::TableKind;

  void bind(const Binder& binder, Binding& binding) const override;
  void open_gap(const Writer& writer, const Route& route, const Input& input) const final;

 protected:
  using DdlKind = trail::DdlEffect::Kind;

  // Whether the map is meant to keep rows that the source loses in this way.
  static bool keeps_removed_rows(const params::MapSpec& map, DdlKind effect);
  static void log_kept_rows(const DdlReach& reach);
  static void warn_of_unshown(const DdlReach& reach);
};

}  // namespace trailkeep::apply
