#pragma once

#include <string>
#include <vector>

namespace trailkeep::operations {

struct FirstFileRequest {
  std::string trail;  // a prefix, one of its files, or a folder with one trail
  std::string group;
  std::string target_url;  // by default, a SQLite file
  std::vector<std::string> definition_files;
  std::string file;  // where it will be saved
};

// A commented group file that keeps the history of every schema in the trail's first and last files.
std::string first_group_file(const FirstFileRequest& request);

}  // namespace trailkeep::operations
