#pragma once

#include <map>

#include "lsn.h"
#include "shape.h"

namespace trailkeep::capture {

// A place in the log, and the source's time just before it was reached.
struct Moment {
  Lsn lsn = 0;
  Instant time;

  bool operator==(const Moment&) const = default;
};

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
  struct Clock {
    Moment moment;
    Lsn written = 0;       // also what is not flushed yet
    bool is_calm = false;  // no DDL is under way, so the catalog shows all that committed before the moment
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
  // Takes no lock on them.
  Tables tables(std::optional<TableId> only = {});

  std::optional<Slot> slot();
  // Begins with an empty publication, which must be older than the slot.
  void create();
  void remove();
  // One that is published already is published anew, with no filter and no break.
  void publish(const SourceTable& table);
  void withdraw(const SourceTable& table);
  // Gives up if the table stays locked.
  void try_to_withdraw(const SourceTable& table);

  // Changes with a failover or a recovery to an earlier point.
  std::string timeline();
  Clock clock();
  bool is_holding_others_up(const Connection& session);
  bool is_running(uint32_t transaction);
  Lsn flushed();
  // Likewise, but past every transaction that has committed, also asynchronously.
  Lsn present();

  Connection sql;
  const std::string name;  // of both slot and publication

 private:
  const params::GroupSpec& group_;
  bool money_has_cents_;  // by the database's own lc_monetary, for which our sessions have C
};

// The values of attgenerated for which the publication sends a column, as an SQL list.
std::string sent_columns(const Connection& sql);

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
