#pragma once

#include "trailkeep/params/group_spec.h"

// The groups that feed a trail: an extract, a pump and a collector.
namespace trailkeep::params {

struct TableSelection {
  NamePattern name;
  Location location;
  bool get_truncates = true;
  bool get_update_befores = true;
  std::vector<Assignment> tokens;
};

struct FeedSpec {
  struct Tls {
    std::string certificate;
    std::string key;
    std::string ca;
  };
  // A trail that a collector takes.
  struct Inbox {
    std::string name;
    std::string trail;
    std::string client;  // a name in its pump's certificate
    uint64_t quota_bytes = UINT64_MAX;
    uint64_t keep_free_bytes = uint64_t{256} << 20;
  };

  // An extract captures these. A pump that has any stops at a table that is not among them.
  std::vector<TableSelection> tables;
  std::vector<NamePattern> excluded_tables;

  std::string source_url;
  bool snapshot = true;
  uint64_t file_bytes = uint64_t{500} << 20;

  GroupSpec::Address collector;  // to connect to, or to listen at
  std::string remote_trail;
  bool compress = true;
  Tls tls;
  std::vector<Inbox> inboxes;

  // The first that takes the table; null if none does.
  const TableSelection* selection_of(std::span<const std::string> name_parts) const;
};

// As in "extract".
std::string_view name_of(GroupSpec::Role role);

}  // namespace trailkeep::params
