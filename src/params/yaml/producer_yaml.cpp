#include <algorithm>

#include "phrases.h"
#include "producer.h"
#include "service.h"
#include "yaml/fields.h"

namespace trailkeep::params {
namespace {

constexpr std::string_view kTlsKeys[] = {"certificate", "key", "ca"};
constexpr std::string_view kInboxKeys[] = {"trail", "client", "name", "quota_megabytes"};
constexpr size_t kMaxInboxes = 1000;

bool has_any_key(const YamlNode& root, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(root.entries,
                             [&](const auto& entry) { return std::ranges::count(keys, entry.key) > 0; });
}

Role role_by_keys(const YamlNode& root) {
  if (has_any_key(root, {"maps", "target"})) return Role::Replicat;
  if (has_any_key(root, {"source", "tables"})) return Role::Extract;
  if (has_any_key(root, {"listen", "trails"})) return Role::Collector;
  return has_any_key(root, {"collector", "tls"}) ? Role::Pump : Role::Replicat;
}

std::vector<std::string_view> keys_of_role(Role role) {
  std::vector<std::string_view> keys = {"group", "state_dir", "monitor"};
  if (role == Role::Extract) {
    keys.insert(keys.end(), {"prm", "trail", "source", "password_file", "tables", "tableexclude", "snapshot",
                             "tokens", "getupdatebefores", "gettruncates", "megabytes"});
  } else if (role == Role::Pump) {
    keys.insert(keys.end(), {"prm", "trail", "collector", "remote_trail", "compress", "tls"});
  } else {
    keys.insert(keys.end(), {"listen", "trails", "tls", "keep_free_megabytes"});
  }
  return keys;
}

void read_megabytes(const Fields& fields, std::string_view key, uint64_t& bytes) {
  fields.read_phrase(key,
                     [&](Tokens& tokens) { bytes = tokens.count("a size", 0, kMaxCount) << kMegabyteShift; });
}

// Reads a producer's keys over whatever its .prm file has set.
class YamlProducer {
 public:
  YamlProducer(const YamlNode& root, Role role, const std::string& path, Draft& draft)
      : role_(role),
        fields_(root, "this kind of group", keys_of_role(role)),
        folder_(folder_of(path)),
        draft_(draft) {}

  void read(FileSystem& files) {
    ReplicatSpec& group = draft_.group;
    if (const YamlNode* prm = fields_.find("prm")) read_prm(files, *prm);
    draft_.role = role_;
    if (const YamlNode* name = needed("group"))
      group.name = checked_group_name(text_of(*name), name->location);
    if (const YamlNode* trail = fields_.find("trail")) group.trail = path_of(*trail);
    const YamlNode* state = fields_.find("state_dir");
    group.state_dir = state ? path_of(*state) : default_state_dir(group.file, join_path(folder_, "state"));
    if (const YamlNode* monitor = fields_.find("monitor")) group.monitor = address_of(*monitor);
    if (role_ == Role::Extract) read_extract();
    if (role_ == Role::Pump) read_pump();
    if (role_ == Role::Collector) read_collector();
  }

 private:
  std::string path_of(const YamlNode& node) const { return join_path(folder_, text_of(node)); }
  static Address address_of(const YamlNode& node) { return checked_address(text_of(node), node.location); }
  // Required, unless a .prm file stands in.
  const YamlNode* needed(std::string_view key) const {
    return fields_.find("prm") ? fields_.find(key) : &fields_.require(key);
  }

  void read_prm(FileSystem& files, const YamlNode& prm) {
    const std::string path = path_of(prm);
    if (!load_producer_prm(files, path, read_parameter_file(files, path, &prm.location), draft_) ||
        draft_.role != role_)
      refuse(prm.location, "the keys here are for the role {}, and that file is not", name_of(role_));
  }

  void read_extract() {
    ExtractSpec& extract = draft_.extract;
    if (const YamlNode* source = needed("source")) {
      draft_.login = {};
      draft_.group.target.url = text_of(*source);
    }
    if (const YamlNode* file = fields_.find("password_file")) draft_.login.password_file = path_of(*file);
    const YamlNode* tables = needed("tables");
    for (const YamlNode* name : fields_.list("tables"))
      extract.selected.tables.push_back({table_of(*name), name->location});
    if (extract.selected.tables.empty()) refuse(tables->location, "an extract needs at least one table");
    for (const YamlNode* name : fields_.list("tableexclude"))
      extract.selected.excluded_tables.push_back(table_of(*name));
    std::vector<Assignment> user_tokens;
    for (const auto& entry : fields_.entries("tokens"))
      user_tokens.push_back({entry.key, expression_of(*entry.value)});
    for (TableSelection& table : extract.selected.tables) {
      fields_.read("getupdatebefores", table.get_update_befores);
      fields_.read("gettruncates", table.get_truncates);
      for (const Assignment& token : user_tokens) {
        draft_.count_copy(token.name.size() + bytes_of(token.value), table.location);
        table.tokens.push_back(token);
      }
    }
    fields_.read("snapshot", extract.snapshot);
    fields_.read_phrase("megabytes",
                        [&](Tokens& tokens) { extract.file_bytes = read_size(tokens, kMegabyteShift); });
  }

  TlsSpec read_tls() const {
    const Fields tls(fields_.require("tls"), "tls", kTlsKeys);
    return {path_of(tls.require("certificate")), path_of(tls.require("key")), path_of(tls.require("ca"))};
  }

  void read_pump() {
    if (const YamlNode* address = needed("collector")) draft_.pump.collector = address_of(*address);
    if (const YamlNode* name = needed("remote_trail")) draft_.pump.remote_trail = remote_name(text_of(*name));
    fields_.read("compress", draft_.pump.compress);
    draft_.pump.tls = read_tls();
  }

  void read_collector() {
    CollectorSpec& collector = draft_.collector;
    collector.listen = address_of(fields_.require("listen"));
    collector.tls = read_tls();
    const YamlNode& trails = fields_.require("trails");
    for (const YamlNode* node : fields_.list("trails")) {
      const Fields fields(*node, "a trail", kInboxKeys);
      const YamlNode& trail = fields.require("trail");
      InboxSpec inbox{remote_name(text_of(fields.find("name") ? *fields.find("name") : trail)),
                      remote_name(path_of(trail)), text_of(fields.require("client"))};
      read_megabytes(fields, "quota_megabytes", inbox.quota_bytes);
      read_megabytes(fields_, "keep_free_megabytes", inbox.keep_free_bytes);
      if (collector.inboxes.size() == kMaxInboxes)
        refuse(node->location, "a collector takes at most {} trails", kMaxInboxes);
      for (const InboxSpec& other : collector.inboxes) {
        if (other.name == inbox.name || other.trail == inbox.trail)
          refuse(node->location, "this trail is listed twice");
      }
      collector.inboxes.push_back(inbox);
    }
    if (collector.inboxes.empty()) refuse(trails.location, "a collector needs at least one trail");
  }

  Role role_;
  Fields fields_;
  std::string folder_;
  Draft& draft_;
};

}  // namespace

bool load_producer_yaml(FileSystem& files, const YamlNode& root, const std::string& path, Draft& draft) {
  const Role role = role_by_keys(root);
  if (role != Role::Replicat) YamlProducer(root, role, path, draft).read(files);
  return role != Role::Replicat;
}

}  // namespace trailkeep::params
