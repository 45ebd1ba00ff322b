#pragma once

#include <optional>
#include <string>

#include "trailkeep/base/files.h"
#include "trailkeep/params/pump_spec.h"
#include "trailkeep/params/replicat_spec.h"

namespace trailkeep::params {

// How a file says to reach the target, short of giving its URL.
struct Login {
  std::string database;  // TARGETDB
  std::string user;
  std::string password;
  std::string password_file;
  std::string alias;
  std::string service;  // USERID user@service
  std::string host;     // DBOPTIONS HOST and CONNECTIONPORT
  std::string port;
  std::string obstacle;  // why it cannot be used
  Location location;
};

struct WrittenTime {
  DateTime time;
  Location location;
};

// A group being loaded, with the settings whose meaning depends on others that may follow.
struct Draft {
  Role role = Role::Replicat;
  // Whatever the role, this gathers what every group has, and the database.
  ReplicatSpec group;
  ExtractSpec extract;
  PumpSpec pump;
  CollectorSpec collector;
  Login login;
  std::optional<WrittenTime> begin;
  std::optional<WrittenTime> end;
  size_t copied_bytes = 0;

  void note(const Location& place, std::string_view text);
  void add_map(MapSpec map);
  // Refuses a file whose settings multiply past the limit.
  void count_copy(size_t bytes, const Location& place);
};

// Gives the map's exceptions map, if it has one, the map's exclusions.
void hand_down_exclusions(MapSpec& map);

// What a copy takes.
size_t bytes_of(const Expr& expr);
// What a map may have taken from the lines above it, and the parameters that its queries may repeat.
size_t copied_into(const MapSpec& map);

// UTF-8 whose lines end in \n.
std::string text_of_file(std::string_view bytes, const std::string& path, const char* charset = "UTF-8");
// `named_at` is where another file names this one.
std::string read_parameter_file(FileSystem& files, const std::string& path,
                                const Location* named_at = nullptr);

void load_prm(FileSystem& files, const std::string& path, std::string_view bytes, Draft& draft);
void load_yaml(FileSystem& files, const std::string& path, std::string_view bytes, Draft& draft);

// Gives the group the target that its login means.
void resolve_login(FileSystem& files, Draft& draft);

// The path in a sqlite: URL, if it names a file.
std::optional<std::string_view> sqlite_path(std::string_view url);

}  // namespace trailkeep::params
