#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trailkeep/params/expr.h"

namespace trailkeep::params {

// A YAML value. An alias shares its anchor's node, and << merges have been carried out.
struct YamlNode {
  enum class Kind { Empty, Scalar, Sequence, Mapping };
  using Pointer = std::shared_ptr<const YamlNode>;
  struct Entry {
    std::string key;
    Location location;
    Pointer value;
  };

  Kind kind = Kind::Empty;
  std::string text;
  Location location;     // of a scalar: where its text begins
  bool is_null = false;  // written as null or ~; its text is "null"
  std::vector<Pointer> items;
  std::vector<Entry> entries;
};

// Refuses repeated keys, tags, a second document, and anything past the limits of size and depth.
YamlNode::Pointer parse_yaml(std::string_view written, const std::string& path);

}  // namespace trailkeep::params
