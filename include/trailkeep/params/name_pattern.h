#pragma once

#include <span>
#include <string>
#include <vector>

#include "trailkeep/value/table_schema.h"

namespace trailkeep::params {

// A table's or column's name as a map gives it: one to three parts, with the wildcards * and ?.
struct NamePattern {
  struct Part {
    std::string text;
    bool quoted = false;
  };
  std::vector<Part> parts;

  // Throws Error(Config).
  static NamePattern parse(std::string_view text);
  // For [[schema.]table.]column. A part needs quotes only for a dot or a quote, or for its case to count.
  static NamePattern parse_column(std::string_view text);
  std::string text() const;
  bool has_wildcard() const;

  // As a source: parts are paired from the right, and parts that the pattern leaves out match anything.
  // Case counts only in quotes.
  bool matches(std::span<const std::string> name_parts) const;
  // Whether it may have been meant to match: but for case, a slip or two in a part, or a container.
  bool resembles(std::span<const std::string> name_parts) const;
  // As a target: each * becomes the whole of the source's part in that place. A container is dropped.
  TableName target_for(std::span<const std::string> source_parts) const;
};

}  // namespace trailkeep::params
