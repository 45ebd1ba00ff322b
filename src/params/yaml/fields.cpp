#include "yaml/fields.h"

#include <algorithm>

#include "size_limits.h"
#include "trailkeep/base/text.h"
#include "vocabulary.h"

namespace trailkeep::params {
namespace {

constexpr Keyword<bool> kTruths[] = {{"true", true}, {"false", false}, {"yes", true},
                                     {"no", false},  {"on", true},     {"off", false}};

[[noreturn]] void refuse_key(const YamlNode::Entry& entry, std::string_view what,
                             std::span<const std::string_view> keys) {
  const std::string lower = to_lower(entry.key.substr(0, kMaxQuotedBytes));
  const std::string_view why = refusal_of(lower);
  // A key that is more than a word may be a URL whose colon went astray.
  std::string word = entry.key.substr(0, kMaxQuotedBytes);
  const auto stray =
      std::find_if(word.begin(), word.end(), [](char c) { return !is_word_byte(c) && c != '-'; });
  if (stray != word.end()) word.replace(stray, word.end(), "…");
  refuse(entry.location, "unknown key {} in {}; the nearest is {}{}", printable(word), what,
         nearest_word(lower, keys),
         why.empty() ? "" : fmt::format(". GoldenGate's {} is not supported: {}", to_upper(lower), why));
}

}  // namespace

Fields::Fields(const YamlNode& node, std::string_view what, std::span<const std::string_view> keys)
    : node_(node), what_(what) {
  if (node.kind != YamlNode::Kind::Mapping) {
    refuse(node.location, "expected the keys of {}, as in `{}: …`", what, keys[0]);
  }
  for (const auto& entry : node.entries) {
    if (std::find(keys.begin(), keys.end(), entry.key) == keys.end()) refuse_key(entry, what, keys);
  }
}

const YamlNode* Fields::find(std::string_view key) const {
  for (const auto& entry : node_.entries) {
    if (entry.key != key) continue;
    if (entry.value->kind == YamlNode::Kind::Empty) refuse(entry.location, "{} has no value", key);
    return entry.value.get();
  }
  return nullptr;
}

const YamlNode& Fields::require(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr) refuse(node_.location, "{} needs the key {}", what_, key);
  return *value;
}

void Fields::read(std::string_view key, bool& into) const {
  read_phrase(key, [&](Tokens& tokens) { into = tokens.one_of(kTruths); });
}

void Fields::read(std::string_view key, std::string& into) const {
  if (const YamlNode* value = find(key)) into = text_of(*value);
}

void Fields::read(std::string_view key, std::vector<std::string>& into) const {
  for (const YamlNode* item : list(key)) into.push_back(text_of(*item));
}

void Fields::read_phrase(std::string_view key, const std::function<void(Tokens&)>& parse) const {
  if (const YamlNode* value = find(key)) parse_phrase(*value, parse);
}

std::vector<const YamlNode*> Fields::list(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr) return {};
  if (value->kind != YamlNode::Kind::Sequence) return {value};
  std::vector<const YamlNode*> items;
  items.reserve(value->items.size());
  for (const auto& item : value->items) items.push_back(item.get());
  return items;
}

std::span<const YamlNode::Entry> Fields::entries(std::string_view key) const {
  const YamlNode* value = find(key);
  if (value == nullptr) return {};
  if (value->kind != YamlNode::Kind::Mapping) refuse(value->location, "{} holds lines of `name: value`", key);
  return value->entries;
}

const std::string& text_of(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::Sequence || node.kind == YamlNode::Kind::Mapping) {
    refuse(node.location, "expected one value; text that holds `: ` or begins with a bracket needs quotes");
  }
  if (node.text.empty()) refuse(node.location, "expected a value");
  if (node.is_null) refuse(node.location, "expected a value, and YAML reads this as none; text needs quotes");
  return node.text;
}

NamePattern table_of(const YamlNode& node) {
  return pattern_at(node.location, NamePattern::parse, text_of(node));
}

Expr expression_of(const YamlNode& node) {
  if (node.is_null) refuse(node.location, "for NULL write \"@COLSTAT(NULL)\"");
  return parse_expression(text_of(node), node.location);
}

void parse_phrase(const YamlNode& node, const std::function<void(Tokens&)>& parse) {
  Tokens tokens = Tokens::of_phrase(node.is_null ? node.text : text_of(node), node.location);
  parse(tokens);
  tokens.expect_end();
}

}  // namespace trailkeep::params
