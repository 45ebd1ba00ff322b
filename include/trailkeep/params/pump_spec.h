#pragma once

#include "trailkeep/params/extract_spec.h"

// The groups at the two ends of a trail's way to another host.
namespace trailkeep::params {

// The files that prove who each end is.
struct TlsSpec {
  std::string certificate;
  std::string key;
  std::string ca;
};

struct PumpSpec final : GroupSpec {
  Role role() const override { return Role::Pump; }

  Address collector;
  TlsSpec tls;
  std::string remote_trail;
  bool compress = true;
  TableList selected;  // if it has any, the pump stops at a table that is not among them
};

// A trail that a collector takes.
struct InboxSpec {
  std::string name;
  std::string trail;
  std::string client;  // a name in its pump's certificate
  uint64_t quota_bytes = UINT64_MAX;
  uint64_t keep_free_bytes = uint64_t{256} << 20;
};

struct CollectorSpec final : GroupSpec {
  Role role() const override { return Role::Collector; }

  Address listen;
  TlsSpec tls;
  std::vector<InboxSpec> inboxes;
};

}  // namespace trailkeep::params
