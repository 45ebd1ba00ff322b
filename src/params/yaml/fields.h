#pragma once

#include <functional>
#include <span>

#include "tokens.h"
#include "yaml/tree.h"

// Typed reading of YAML nodes. Errors give a place and do not repeat values, which could hold a password.
namespace trailkeep::params {

// A mapping that has none but the given keys.
class Fields {
 public:
  Fields(const YamlNode& node, std::string_view what, std::span<const std::string_view> keys);

  // Null if the key is not there.
  const YamlNode* find(std::string_view key) const;
  const YamlNode& require(std::string_view key) const;

  // These do nothing if the key is not there.
  void read(std::string_view key, bool& into) const;
  void read(std::string_view key, std::string& into) const;
  void read(std::string_view key, std::vector<std::string>& into) const;
  // For a value in the words of a .prm file; `parse` must use it up.
  void read_phrase(std::string_view key, const std::function<void(Tokens&)>& parse) const;
  // The items of a list; one value stands for a list of one.
  std::vector<const YamlNode*> list(std::string_view key) const;
  std::span<const YamlNode::Entry> entries(std::string_view key) const;

 private:
  const YamlNode& node_;
  std::string_view what_;
};

// Not empty.
const std::string& text_of(const YamlNode& node);
NamePattern table_of(const YamlNode& node);
Expr expression_of(const YamlNode& node);
void parse_phrase(const YamlNode& node, const std::function<void(Tokens&)>& parse);

}  // namespace trailkeep::params
