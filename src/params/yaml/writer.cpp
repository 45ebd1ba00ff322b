#include "yaml/writer.h"

#include <algorithm>

#include "token.h"

namespace trailkeep::params {

// yaml-cpp leaves some text bare that does not read back, such as a lone ? in a list.
void YamlWriter::scalar(const std::string& value) {
  const bool simple = !value.empty() && (is_word_byte(value[0]) || value[0] == '/') &&
                      (value[0] & 0x80) == 0 && value.find_first_of("'\"?") == std::string::npos;
  const bool one_line =
      std::none_of(value.begin(), value.end(), [](char c) { return static_cast<unsigned char>(c) < ' '; });
  const bool quotes_only_names =
      one_line && value.find('"') != std::string::npos && value.find('\'') == std::string::npos;
  if (!simple) out_ << (quotes_only_names ? YAML::SingleQuoted : YAML::DoubleQuoted);
  out_ << value;
}

void YamlWriter::name(std::string_view key) {
  out_ << YAML::Key;
  scalar(std::string(key));
  out_ << YAML::Value;
}

void YamlWriter::text(std::string_view key, const std::string& value) {
  if (!value.empty()) any_text(key, value);
}

void YamlWriter::any_text(std::string_view key, const std::string& value) {
  name(key);
  scalar(value);
}

void YamlWriter::flag(std::string_view key, bool value, bool otherwise) {
  if (value != otherwise) text(key, value ? "true" : "false");
}

void YamlWriter::words(std::string_view key, const std::vector<std::string>& values) {
  if (values.empty()) return;
  name(key);
  out_ << YAML::Flow << YAML::BeginSeq;
  for (const std::string& value : values) scalar(value);
  end_list();
}

void YamlWriter::lines(std::string_view key, const std::vector<std::string>& values) {
  if (values.size() == 1) text(key, values[0]);
  if (values.size() <= 1) return;
  begin_list(key);
  for (const std::string& value : values) scalar(value);
  end_list();
}

void YamlWriter::begin_keys(std::string_view key) {
  if (!key.empty()) name(key);
  out_ << YAML::BeginMap;
}

void YamlWriter::begin_list(std::string_view key) {
  name(key);
  out_ << YAML::BeginSeq;
}

}  // namespace trailkeep::params
