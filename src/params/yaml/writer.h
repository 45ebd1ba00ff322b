#pragma once

#include <yaml-cpp/emitter.h>

#include <string>
#include <string_view>
#include <vector>

#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::params {

// Writes keys, leaving out those that would say nothing.
class YamlWriter {
 public:
  void text(std::string_view key, const std::string& value);
  void any_text(std::string_view key, const std::string& value);  // even if it is empty
  void flag(std::string_view key, bool value, bool otherwise = false);
  // On one line.
  void words(std::string_view key, const std::vector<std::string>& values);
  // One value by itself, or several each on its line.
  void lines(std::string_view key, const std::vector<std::string>& values);

  // With no key: the document, or an item of a list.
  void begin_keys(std::string_view key = {});
  void end_keys() { out_ << YAML::EndMap; }
  void begin_list(std::string_view key);
  void end_list() { out_ << YAML::EndSeq; }

  std::string result() const { return std::string(out_.c_str()) + "\n"; }

 private:
  void name(std::string_view key);
  void scalar(const std::string& value);

  YAML::Emitter out_;
};

void write_yaml_map(YamlWriter& out, const MapSpec& map);

}  // namespace trailkeep::params
