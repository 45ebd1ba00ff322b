#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trailkeep/params/expr.h"
#include "trailkeep/params/name_pattern.h"
#include "trailkeep/value/bad_characters.h"
#include "trailkeep/value/csn.h"
#include "trailkeep/value/date_time.h"

// What a group is to do, whether it was written in YAML or as a GoldenGate parameter file.
namespace trailkeep::params {

// Which source operations something applies to.
struct Operations {
  bool inserts = true;
  bool updates = true;
  bool deletes = true;
};

struct Assignment {
  std::string name;  // a target column or a parameter, without quotes
  Expr value;
};

struct Filter {
  Expr condition;
  Operations tested;  // the others pass
  std::optional<int> raise_error;
};

// SQLEXEC inside a map.
struct Lookup {
  enum class OnError { Fatal, Ignore, Report, Raise, Final };
  enum class Frequency { Map, SourceRow, Transaction, Once };
  struct Parameter {
    Assignment assignment;
    bool required = false;  // an absent value is an error; otherwise it skips the call
  };

  std::string id;
  std::string query;    // with a ? for each of `parameters`, which are in that order and may repeat
  TableName procedure;  // in place of a query
  std::vector<Parameter> parameters;
  Operations run_on;
  OnError on_error = OnError::Fatal;
  Frequency frequency = Frequency::Map;
  bool before_filter = false;
  bool on_before_images = false;
  Location location;
};

// REPERROR.
struct ErrorRule {
  enum class Response {
    Abend,
    Ignore,
    Discard,
    Exception,
    RetryOperation,
    RetryTransaction,
    DiscardTransaction,
    ExceptionTransaction,
  };

  // "default", "default2", or an error code: a number with no sign or leading zeros, or a SQLSTATE.
  std::string error;
  Response response = Response::Abend;
  int max_retries = 10;
  std::chrono::milliseconds delay{0};
};

inline bool is_exception(const ErrorRule& rule) {
  return rule.response == ErrorRule::Response::Exception ||
         rule.response == ErrorRule::Response::ExceptionTransaction;
}

// COLMATCH.
struct ColumnMatching {
  std::vector<std::pair<std::string, std::string>> names;  // target, source
  std::vector<std::string> prefixes;
  std::vector<std::string> suffixes;
};

struct MapSpec {
  enum class Befores {
    Separate,  // those that have a record of their own, and only with insert_all_records
    All,
    None,
  };

  NamePattern source;
  NamePattern target;
  // `history:`. Such a map has nothing below but filters, where and exclude_columns.
  bool managed_history = false;
  Location location;

  Operations get;
  bool get_update_afters = true;
  Befores get_update_befores = Befores::Separate;
  bool get_truncates = true;

  bool insert_all_records = false;
  bool insert_updates = false;
  bool insert_deletes = false;
  bool update_deletes = false;
  bool update_inserts = false;
  bool insert_missing_updates = false;
  bool handle_collisions = false;
  // What a snapshot does with the rows that a replica already holds.
  enum class ExistingRows { Stop, Keep, Replace };
  ExistingRows existing_rows = ExistingRows::Stop;
  // What a replica does when the source has a column or a value that its table cannot take.
  enum class OnSourceChange { Stop, Ignore };
  OnSourceChange on_source_change = OnSourceChange::Stop;
  bool map_all_columns = false;  // every source column must be copied as it is

  // For more digits after the point than the column holds: in a source value, and in a computed one.
  enum class ExcessDigits { Stop, Round, Truncate };
  enum class ComputedDigits { Round, Truncate };
  ExcessDigits excess_digits = ExcessDigits::Stop;
  ComputedDigits computed_digits = ComputedDigits::Round;

  bool trim_char = true;  // TRIMSPACES
  bool trim_varchar = false;

  bool use_defaults = true;
  std::vector<Assignment> colmap;
  ColumnMatching matching;
  std::vector<std::string> key_columns;
  // Source columns that are never read, as [[schema.]table.]column; COLSEXCEPT. An exceptions map has its
  // owner's too.
  std::vector<NamePattern> exclude_columns;

  std::vector<Filter> filters;
  std::optional<Expr> where;
  // Row: an update out of those is a delete, and one into them an insert. Record: each passes or not.
  enum class FilterEach { Row, Record };
  FilterEach filter_each = FilterEach::Row;
  // A change that those cannot judge is discarded, whatever the error rules say.
  bool discard_undecided = false;
  std::vector<Lookup> lookups;

  // The file's rules in force at this map, then the map's own. Of two for one error the later counts.
  std::vector<ErrorRule> error_rules;
  // MAPEXCEPTION, or the EXCEPTIONSONLY map that follows this one: none or one.
  std::vector<MapSpec> exception_map;
};

struct FeedSpec;

struct GroupSpec {
  enum class Role { Replicat, Extract, Pump, Collector };
  enum class NoOpUpdates { Default, Allow, Apply };
  enum class NulPolicy { Stop, Escape };  // for a target that cannot store U+0000
  struct Address {
    std::string host;
    uint16_t port = 0;

    std::string text() const;
  };
  struct Purge {
    bool while_running = false;
    std::chrono::seconds keep = std::chrono::hours(24);
    std::vector<std::string> group_files;  // of the trail's other readers
  };
  enum class Period { None, Day, Month, Year };

  std::string file;  // that it was loaded from
  std::string name;  // in lower case
  Role role = Role::Replicat;
  std::shared_ptr<const FeedSpec> feed;  // of any but a Replicat, which alone has maps and a target
  // The file and its overrides as shell words, for commands in messages. It holds no password.
  std::string arguments;

  // Paths are ready to open. The first three are empty if neither the file nor an override gives them.
  std::string trail;
  std::string target_url;
  std::string state_dir;
  std::string target_user;
  std::string target_password;
  std::string password_file;  // read for each connection
  std::string target_alias;   // the USERIDALIAS that gave target_url, if one did

  std::vector<std::string> definition_files;
  bool override_definitions = false;
  bool assume_target_definitions = false;
  std::string source_charset;
  bool override_source_charset = false;
  BadCharacterPolicy bad_characters;
  NulPolicy nul_characters = NulPolicy::Stop;
  std::string time_zone;         // of commit times and @DATENOW; empty is UTC
  std::string source_time_zone;  // of source times that go into a column with a zone; empty is UTC

  std::vector<MapSpec> maps;
  std::vector<NamePattern> excluded_sources;
  bool allow_duplicate_maps = false;
  NoOpUpdates no_op_updates = NoOpUpdates::Default;
  bool suppress_triggers = true;
  bool defer_constraints = false;  // DEFERREFCONST
  bool instantiation_filtering = true;
  bool expects_instantiation = false;    // ENABLE_INSTANTIATION_FILTERING: loaded tables are to have a CSN
  std::vector<std::string> startup_sql;  // SQLEXEC outside a map, run on each connection
  std::map<std::string, std::string> environment;  // SETENV

  // The most changes that one target commit gathers; a larger source transaction is still one commit.
  std::optional<uint64_t> batch_changes;
  std::chrono::seconds apply_delay{0};
  std::optional<Instant> begin_time;  // a new group skips transactions before it
  std::optional<Instant> end_time;
  bool end_at_start_time = false;  // END RUNTIME
  std::optional<uint64_t> report_every_records;
  std::optional<std::chrono::seconds> report_interval;

  // Of managed history.
  bool seal_rows = true;
  std::string seal_key_file;  // empty: the systemd credential seal_key, if there is one
  Period history_partitions = Period::None;
  bool distribute = false;  // over the workers of a Citus cluster

  std::string discard_file;  // empty: in the state folder
  bool purge_discard_file = false;
  uint64_t discard_file_bytes = uint64_t{50} << 20;

  std::optional<Address> monitor;
  Purge purge;

  // Each setting that was accepted and has no effect here, or was read in a way worth saying, with its place.
  std::vector<std::string> notes;
};

}  // namespace trailkeep::params
