#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/apply/audit.h"
#include "trailkeep/apply/services.h"

namespace trailkeep::apply {

// The target table was loaded from the source as of this CSN, so changes up to it are already there.
struct Instantiation {
  params::NamePattern source;
  params::NamePattern target;
  Csn csn;
  Instant set_at;
};

// For each of the group's maps that takes `source`, or only for those onto `only_target`.
struct InstantiationRequest {
  params::NamePattern source;
  std::optional<params::NamePattern> only_target;
  Csn csn;
};

// The target's instantiation CSNs. They belong to pairs of tables, whichever group feeds them.
class Instantiations {
 public:
  explicit Instantiations(target::Target& target);

  const std::vector<Instantiation>& all() const { return all_; }
  // An entry that names the source exactly wins over one with wildcards, and a later over an earlier.
  std::optional<Csn> find(std::span<const std::string> source_parts, const TableName& target) const;

  // Commits the entries with an audit row, and returns them. Throws Error(Config) if a group that feeds one
  // of their tables is past the CSN.
  std::vector<Instantiation> set(const params::GroupSpec& group, const Services& services,
                                 const InstantiationRequest& request);
  // The two halves of that, with no such check: the first changes only this object, and the second, inside a
  // transaction, stores what it changed.
  std::vector<Instantiation> prepare(const params::GroupSpec& group, const InstantiationRequest& request,
                                     const Clock& clock);
  void store(AuditTable& audit);
  // Throws Error(Config) if a wider entry would go on filtering some of these tables.
  std::vector<Instantiation> clear(const params::GroupSpec& group, const params::NamePattern& source,
                                   const std::optional<params::NamePattern>& only_target, const Clock& clock);

 private:
  target::Target& target_;
  target::OwnTable table_;
  std::vector<Instantiation> all_;
  std::vector<Instantiation> removed_;  // and not stored yet, like the next
  std::vector<Instantiation> added_;
};

// Why a group at `reached` cannot take a table that was loaded at `loaded`, and the ways on.
std::string passed_csn_text(const params::GroupSpec& group, const params::NamePattern& source,
                            const Csn& loaded, const Csn& reached, std::string_view options);

}  // namespace trailkeep::apply
