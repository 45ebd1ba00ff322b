#pragma once

#include <map>

#include "connection.h"

namespace trailkeep::capture {

using TableId = uint32_t;

inline TableId table_id(const std::string& text) { return static_cast<TableId>(std::stoul(text)); }

// What the catalog shows of how a table's rows are stored. The log does not carry what DDL does to rows, but
// two shapes of one table tell whether DDL can have done anything.
struct Shape {
  struct Column {
    int number = 0;
    // Changes with any ALTER of the column. After a space follows a word for each label, which changes with
    // its name.
    std::string version;
    // With the fields of the composites in it, at any depth, and then the labels of its enums, a line for
    // each, oldest first. Empty if the column was dropped, or is generated and not sent.
    std::string type;
    bool has_fill = false;  // rows that are older than the column take a default

    bool has_fields_or_labels() const { return !type.empty() && type.find(':') + 1 < type.size(); }
    bool has_label_of_version(const std::string& label_version) const {
      return version.find(" " + label_version + " ") != std::string::npos;
    }
    bool operator==(const Column&) const = default;
  };
  // The table itself, or a partition at any depth.
  struct Part {
    std::string storage;      // changes with a rewrite or a truncate
    std::string link;         // to its parent; changes if it is attached again
    bool is_adopted = false;  // it may have been a table of its own

    bool operator==(const Part&) const = default;
  };

  // Keeps the columns that have been dropped since.
  void remember_columns_of(const Shape& earlier) {
    columns.insert(earlier.columns.begin(), earlier.columns.end());
  }
  // Whether the table can have had just these columns, in this order, without renaming one since.
  bool can_have_had(const std::vector<std::string>& names) const;

  std::map<std::string, Column> columns;
  std::map<TableId, Part> parts;

  bool operator==(const Shape&) const = default;
};

// Takes no lock on the tables. One that has been dropped has an empty shape.
std::map<TableId, Shape> read_shapes(Connection& sql, const std::vector<TableId>& tables);

// What may have changed the table's rows between the two shapes, unknown to the log. Empty if nothing did.
std::string unlogged_change(Connection& sql, const Shape& earlier, const Shape& later);

}  // namespace trailkeep::capture
