#pragma once

#include <functional>
#include <string>
#include <vector>

#include "group_arguments.h"
#include "trailkeep/operations/wording.h"

// What `info`, `stats`, `lag` and `stop` share.
namespace trailkeep::cli {

struct StatusArguments {
  GroupArguments group;
  bool json = false;

  void declare(Command& command, Presence params = Presence::Required);
  // Prints the status as JSON, or else a heading, what `print` prints, and any reason and warnings.
  void show(const operations::Status& status, const std::function<void()>& print) const;
};

void print_facts(const std::vector<operations::Fact>& facts);

// The first `text_columns` go to the left, and the rest to the right.
void print_table(const std::vector<std::vector<std::string>>& rows, size_t text_columns);

}  // namespace trailkeep::cli
