#pragma once

#include "trailkeep/target/history_views.h"

namespace trailkeep::target {

// The two views that every database has. A database derives from this in its own folder, gives the pieces of
// SQL in which it differs, and may add functions.
class SqlViews : public HistoryViews {
 public:
  std::vector<View> define(const Target& target, const ViewedTable& table, const TableName& stem,
                           ViewEdition edition) const override;
  void build(Target& target, const ViewedTable& table, const TableName& stem, Building building) const final;
  void drop(Target& target, const TableName& stem) const final;
  std::string rebuild_advice(const Target& target, const std::string& stored_name) const final;

  // No view can raise an error of its own, so this provokes one that quotes the reason.
  std::string failure_sql(const Target& target, std::string_view reason) const;

  // Each argument is SQL.
  // An integer expression that fails with this text. It depends on the row `h`, or a planner would work it
  // out ahead.
  virtual std::string error_sql(std::string_view text) const = 0;
  // Where `part` starts, from 1; 0 if nowhere.
  virtual std::string position_sql(std::string_view text, std::string_view part) const = 0;
  // With NULL as a value like any other.
  virtual std::string differ_sql(std::string_view a, std::string_view b) const = 0;
  virtual std::string concatenation_sql(const std::vector<std::string>& parts) const = 0;
  // The latest _commit_time up to row `h`. A database that is slow at that gives the row's own, and a
  // version's time then rises only within the life of its row.
  virtual std::string_view clock_sql() const = 0;
  // A number's digits as they are stored. Empty if the database cannot give them.
  virtual std::string spelling_sql(std::string_view number) const = 0;
  // What to sort by in its place, where values of this type that differ may sort as equal. Empty otherwise.
  virtual std::string sort_key_sql(std::string_view value, const ColumnType& stored) const = 0;
  // The setting at which a recursive query ends early with no error. Empty if there is none.
  virtual std::string_view silent_recursion_limit() const = 0;

 protected:
  // `verb` is CREATE, or CREATE OR REPLACE.
  virtual std::string create_sql(const Target& target, std::string_view verb, const View& view,
                                 const TableName& stem) const;
  virtual std::vector<std::string> drop_sql(const Target& target, const TableName& stem) const;
};

}  // namespace trailkeep::target
