#include "yaml/tree.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/mark.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <optional>
#include <sstream>
#include <unordered_map>

#include "size_limits.h"
#include "token.h"
#include "trailkeep/base/text.h"

namespace trailkeep::params {
namespace {

// As the lexer counts them: each mark is one.
size_t count_words(std::string_view text) {
  size_t words = 0;
  char previous = ' ';
  for (const char byte : text) {
    if (byte != ' ' && byte != '\n' && !(is_word_byte(byte) && is_word_byte(previous))) ++words;
    previous = byte;
  }
  return words;
}

// yaml-cpp's own nodes keep both of two equal keys, and let an alias point at its own parent.
class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, const FileName& path)
      : latest_place{path, 1, 1}, text_(text), path_(path) {}

  YamlNode::Pointer root;
  Location latest_place;

  size_t values() const { return spent_.items; }
  Location place_of(const YAML::Mark& mark) const { return {path_, mark.line + 1, mark.column + 1}; }
  std::string_view text_at(const YAML::Mark& mark) const {
    return text_.substr(std::min(static_cast<size_t>(mark.pos), text_.size()));
  }

  void OnDocumentStart(const YAML::Mark&) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a missing value is that of whatever follows it.
    const std::string_view written = text_at(mark).substr(0, 4);
    const YamlNode::Entry* key = open_.empty() || !open_.back().key ? nullptr : &*open_.back().key;
    const bool spelled =
        (written == "null" || written == "Null" || written == "NULL" || written.starts_with('~')) &&
        (key == nullptr || key->location.line == mark.line + 1);
    if (spelled) return add({YamlNode::Kind::Scalar, "null", place_of(mark), true}, anchor, spent_);
    add({.location = key != nullptr ? key->location : place_of(mark)}, anchor, spent_);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_tag(mark, tag);
    YamlNode node{YamlNode::Kind::Scalar, value, place_of(mark)};
    const std::string_view written = text_at(mark);
    if (written.starts_with('"') || written.starts_with('\'')) {
      ++node.location.column;
    } else if (written.starts_with('|') || written.starts_with('>')) {
      node.location = {path_, node.location.line + 1, 1};
    } else if (value.size() >= 6 && value.starts_with("“") && value.ends_with("”")) {
      node.text = value.substr(3, value.size() - 6);
    }
    if (value.find('\0') != std::string::npos) refuse(node.location, "text cannot hold the character zero");
    add(std::move(node), anchor, spent_);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(place_of(mark), "an alias cannot stand inside its own anchor");
    spend(found->second.size, place_of(mark));
    attach(found->second.node, place_of(mark));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    open(YamlNode::Kind::Sequence, mark, tag, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    open(YamlNode::Kind::Mapping, mark, tag, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  // With aliases expanded.
  struct Size {
    size_t items = 0;
    size_t words = 0;
    size_t bytes = 0;
  };
  struct Anchored {
    YamlNode::Pointer node;
    Size size;
  };
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    Size spent_before;
    std::optional<YamlNode::Entry> key;  // that waits for its value
    std::unordered_map<std::string, int> key_lines;
    YamlNode::Pointer merged;
  };

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    if (tag != "?" && tag != "!" && tag != "tag:yaml.org,2002:str") {
      refuse(place_of(mark), "a value that begins with ! needs quotes");
    }
  }

  void spend(Size size, const Location& place) {
    spent_.items += size.items;
    spent_.bytes += size.bytes;
    spent_.words += size.words;
    latest_place = place;
    if (spent_.items > kMaxYamlValues || spent_.words > kMaxExpandedWords ||
        spent_.bytes > kMaxExpandedBytes) {
      refuse(place, "with its aliases the file exceeds {} values, {} words or {} MiB", kMaxYamlValues,
             kMaxExpandedWords, kMaxExpandedBytes >> 20);
    }
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor) {
    check_tag(mark, tag);
    if (open_.size() == kMaxYamlDepth) refuse(place_of(mark), "this nests more than {} deep", kMaxYamlDepth);
    open_.push_back({{.kind = kind, .location = place_of(mark)}, anchor, spent_});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.merged) {
      const bool several = done.merged->kind == YamlNode::Kind::Sequence;
      for (const auto& source : several ? done.merged->items : std::vector{done.merged}) {
        if (source->kind != YamlNode::Kind::Mapping)
          refuse(source->location, "<< merges only keys and values");
        for (const auto& entry : source->entries) {
          if (done.key_lines.emplace(entry.key, 0).second) done.node.entries.push_back(entry);
        }
      }
    }
    add(std::move(done.node), done.anchor, done.spent_before);
  }

  void add(YamlNode node, YAML::anchor_t anchor, Size spent_before) {
    spend({1, count_words(node.text), node.text.size()}, node.location);
    const auto shared = std::make_shared<const YamlNode>(std::move(node));
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = {shared,
                          {spent_.items - spent_before.items, spent_.words - spent_before.words,
                           spent_.bytes - spent_before.bytes}};
    }
    attach(shared, shared->location);
  }

  void attach(const YamlNode::Pointer& node, const Location& place) {
    if (open_.empty()) {
      if (node->kind == YamlNode::Kind::Empty) return;
      if (root) refuse(place, "a file describes one group, and a second document begins here");
      root = node;
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == YamlNode::Kind::Sequence) {
      parent.node.items.push_back(node);
    } else if (!parent.key) {
      if (node->kind != YamlNode::Kind::Scalar) refuse(place, "expected a key");
      const auto [earlier, is_new] = parent.key_lines.emplace(node->text, place.line);
      if (!is_new) {
        refuse(place, "the key {} is already on line {}", is_plain_name(node->text) ? node->text : "here",
               earlier->second);
      }
      parent.key = {node->text, place};
    } else {
      YamlNode::Entry entry = *std::exchange(parent.key, std::nullopt);
      (entry.key == "<<" ? parent.merged : parent.node.entries.emplace_back(std::move(entry)).value) = node;
    }
  }

  std::string_view text_;
  FileName path_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
  Size spent_;
};

// To YAML a no-break space is a letter, which would end up in keys and paths. On each line, those after the
// first quote stay, since they may be someone's text.
std::string with_plain_blanks(std::string_view text) {
  std::string plain;
  for (bool quoted = false; !text.empty();) {
    const bool blank = !quoted && text.starts_with(kNoBreakSpace);
    quoted = text[0] != '\n' && (quoted || text[0] == '"' || text[0] == '\'');
    plain += blank ? ' ' : text[0];
    text.remove_prefix(blank ? kNoBreakSpace.size() : 1);
  }
  return plain;
}

// yaml-cpp may scan and hold all that is in brackets before it reports any of it.
class RationedText : public std::stringbuf {
 public:
  RationedText(const std::string& text, const TreeBuilder& builder)
      : std::stringbuf(text), builder_(builder) {}

 private:
  std::streamsize xsgetn(char* into, std::streamsize wanted) override {
    const std::streamsize count = std::stringbuf::xsgetn(into, wanted);
    if (std::exchange(values_seen_, builder_.values()) != builder_.values()) words_held_ = 0;
    words_held_ += count_words({into, static_cast<size_t>(count)});
    if (words_held_ > kMaxHeldWords) {
      refuse(
          builder_.latest_place,
          "a value from here on has more than {} words; write a long list as indented lines, not in brackets",
          kMaxHeldWords);
    }
    return count;
  }

  const TreeBuilder& builder_;
  size_t values_seen_ = 0;
  size_t words_held_ = 0;
};

std::string explain_syntax_error(const std::string& message, std::string_view text, size_t offset) {
  offset = std::min(offset, text.size());
  const size_t line_start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const std::string_view line = text.substr(line_start, text.find('\n', line_start) - line_start);
  if (text.substr(offset).starts_with('@')) return "a value that begins with @ needs double quotes around it";
  if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos) {
    return "YAML is indented with blanks, not tabs";
  }
  if (line.starts_with("```")) return "this line is a Markdown fence, not YAML";
  if (message.find("anchor") != std::string::npos || message.find("alias") != std::string::npos) {
    return "this alias has no anchor; a name that begins with * needs quotes around it";
  }
  // What follows a colon in these messages is a piece of the file.
  return fmt::format(
      "this is not valid YAML ({}); check the indentation and quotes here and on the line above",
      message.substr(0, message.find(':')));
}

}  // namespace

YamlNode::Pointer parse_yaml(std::string_view written, const std::string& path) {
  const std::string text = with_plain_blanks(written);
  TreeBuilder builder(text, path);
  RationedText rationed(text, builder);
  std::istream in(&rationed);
  try {
    YAML::Parser parser(in);
    // yaml-cpp reads a stray comma as an endless run of empty documents.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 8) refuse({path, 1, 1}, "a file describes one group, in one YAML document");
    }
  } catch (const YAML::Exception& error) {
    refuse(builder.place_of(error.mark), "{}",
           explain_syntax_error(error.msg, text, static_cast<size_t>(error.mark.pos)));
  }
  if (!builder.root) refuse({path, 1, 1}, "the file is empty");
  return builder.root;
}

}  // namespace trailkeep::params
