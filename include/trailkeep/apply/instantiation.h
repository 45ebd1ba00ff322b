#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/params/group_spec.h"
#include "trailkeep/target/own_table.h"

namespace trailkeep::apply {

// The target table was loaded from the source as of this CSN, so changes up to it are already there.
struct Instantiation {
  params::NamePattern source;
  params::NamePattern target;
  Csn csn;
  Instant set_at;
};

// The target's instantiation CSNs. They belong to pairs of tables, whichever group feeds them.
class Instantiations {
 public:
  explicit Instantiations(target::Target& target);

  const std::vector<Instantiation>& all() const { return all_; }
  // An entry that names the source exactly wins over one with wildcards, and a later over an earlier.
  std::optional<Csn> find(std::span<const std::string> source_parts, const TableName& target) const;

  // For each of the group's maps that takes `source`, or only for those onto `only_target`. Each commits its
  // change with an audit row, and returns the entries concerned.
  std::vector<Instantiation> set(const params::GroupSpec& group, const params::NamePattern& source,
                                 const std::optional<params::NamePattern>& only_target, const Csn& csn,
                                 const Clock& clock);
  // Throws Error(Config) if a wider entry would go on filtering some of these tables.
  std::vector<Instantiation> clear(const params::GroupSpec& group, const params::NamePattern& source,
                                   const std::optional<params::NamePattern>& only_target, const Clock& clock);

 private:
  void replace(const params::GroupSpec& group, std::span<const Instantiation> removed,
               std::span<const Instantiation> added, const Clock& clock);

  target::Target& target_;
  target::OwnTable table_;
  std::vector<Instantiation> all_;
};

}  // namespace trailkeep::apply
