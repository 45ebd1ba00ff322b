#pragma once

#include <map>

#include "connection.h"
#include "lsn.h"

namespace trailkeep::capture {

using TableId = uint32_t;

// What a table's changes are read under. The catalog gives each a new id whenever it is made anew, so one
// that is still the same has held all the time.
struct Terms {
  std::string membership;  // of the publication, with that one's settings; empty if it is not published
  std::string key;         // the primary key; empty if there is none

  bool operator==(const Terms&) const = default;
};

struct SourceTable {
  TableName name;
  bool is_partitioned = false;
  bool is_published = false;
  std::string obstacle;  // why it cannot be captured, with the remedy
  Terms terms;

  std::string sql_name() const;
};

// The group's slot and publication, and what the source's catalog says of its tables.
class Source {
 public:
  struct Slot {
    Lsn confirmed = 0;
    bool is_active = false;
    bool is_lost = false;
    uint64_t retained_bytes = 0;
    Lsn restart = 0;  // where each reading begins
  };
  struct Tables {
    std::map<TableId, SourceTable> selected;
    std::map<TableId, SourceTable> strays;  // published, and no longer selected
  };

  Source(const params::GroupSpec& group, const trail::Feed& feed);

  // Throws Error(Config) with all that the server or the user lacks.
  void require_fitness();
  // Throws if the publication of an existing slot is gone, or leaves changes out.
  void require_whole_publication();
  Tables tables();

  std::optional<Slot> slot();
  // Begins with an empty publication, which must be older than the slot.
  void create();
  void remove();
  void publish(const SourceTable& table);
  void withdraw(const SourceTable& table);

  Lsn flushed();
  // Likewise, but past every transaction that has committed, also asynchronously.
  Lsn present();

  Connection sql;
  const std::string name;  // of both slot and publication

 private:
  const params::GroupSpec& group_;
};

// A view of the database that holds just the transactions up to `lsn`, for as long as its session lasts.
struct ConsistentView {
  enum class Use { Here, Exported };
  ConsistentView(const params::GroupSpec& group, Use use, const trail::Feed& feed,
                 const std::function<void()>& while_waiting = {});

  Connection session;
  Lsn lsn = 0;
  std::string exported_name;
};

}  // namespace trailkeep::capture
