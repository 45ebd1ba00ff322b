// Nothing that is stored beside a view could vouch for it, so it is compared with the SQL that the sealed
// definitions give.

#include "trailkeep/history/view_check.h"

#include <algorithm>
#include <array>
#include <utility>

#include "trailkeep/base/error.h"
#include "trailkeep/target/history_dialect.h"
#include "views.h"

namespace trailkeep::history {
namespace {

using target::kCurrent;
using target::kVersions;
using target::View;
using target::ViewEdition;
using target::with_suffix;

// Down to its first `count` definitions.
void forget_later_definitions(HistoryTable& table, size_t count) {
  table.definitions.resize(count);
  size_t slots = 0;
  for (const Definition& definition : table.definitions) {
    for (const Definition::Column& column : definition.columns) slots = std::max(slots, column.slot + 1);
  }
  table.slots.resize(slots);
}

class ViewCheck {
 public:
  ViewCheck(target::Target& target, const std::string& group, Verification& result)
      : target_(target),
        catalog_(target, group),
        views_(target, catalog_),
        dialect_(history_dialect(target).views()),
        result_(result) {}

  void run() {
    for (HistoryTable& table : catalog_.read()) {
      if (is_readable(table)) check(table);
    }
    if (!unchecked_.empty())
      result_.notes.push_back(
          unchecked_ +
          (unchecked_count_ > 1 ? fmt::format(" (nor were {} more views)", unchecked_count_ - 1) : ""));
  }

 private:
  // The others have been reported already, or have no views.
  bool is_readable(HistoryTable& table) {
    return !table.definitions.empty() && !table.has_damaged_definition && catalog_.describe(table);
  }

  std::vector<View> views_for(const HistoryTable& table, const TableName& stem) {
    return dialect_.define(target_, viewed_table(target_, table), stem, ViewEdition::Latest);
  }

  void check(const HistoryTable& table) {
    const TableName stem = views_.stem_of(table.name).value_or(table.name);
    for (const std::string_view suffix : {kCurrent, kVersions}) {
      const TableName usual = with_suffix(table.name, suffix);
      if (stem != table.name && dialect_.exists(target_, usual)) {
        result_.notes.push_back(fmt::format("{} is not trailkeep's view of {}; {} is", usual.text(),
                                            table.name.text(), with_suffix(stem, suffix).text()));
      }
    }
    const std::vector<View> all = views_for(table, stem);
    for (size_t index = 0; index < all.size(); ++index) {
      try {
        if (!dialect_.stands_as_written(target_, all[index])) report(table, stem, all[index], index);
      } catch (const Error& error) {
        if (error.is_temporary()) throw;
        if (unchecked_count_++ == 0)
          unchecked_ = fmt::format("{} was not checked: {}", all[index].name.text(), error.what());
      }
    }
  }

  void report(const HistoryTable& table, const TableName& stem, const View& ours, size_t index) {
    const std::string name = ours.name.text();
    // A view gives way to a history table of its name.
    if (!ours.is_function() && !views_.stem_of(table.name) &&
        !catalog_.owners.read({Value::text(catalog_.stored_name(ours.name))}).empty())
      return;
    if (has_moved_on(table, stem, ours, index)) return;
    if (is_outdated(table, stem, index)) {
      result_.notes.push_back(fmt::format("{} is out of date until the group rebuilds it", name));
      return;
    }
    result_.faults.add(fmt::format(
        "{}: the {} is not as trailkeep writes it, so do not trust its answers. To have it rebuilt, {}run "
        "{} and restart the group",
        name, ours.is_function() ? "function" : "view", ours.is_function() ? "drop each of that name, " : "",
        dialect_.rebuild_advice(target_, table.stored_name)));
  }

  // The group, or a pruning, may have rebuilt it since the catalog was read.
  bool has_moved_on(const HistoryTable& table, const TableName& stem, const View& ours, size_t index) {
    for (HistoryTable& now : catalog_.read()) {
      if (now.name.text() != table.name.text() || !is_readable(now)) continue;
      const View latest = views_for(now, stem)[index];
      if (latest == ours) return false;
      result_.notes.push_back(
          fmt::format("{} was not checked: its table changed meanwhile", ours.name.text()));
      return true;
    }
    return false;
  }

  // Views are rebuilt after the commit that brings a definition, and at the start after an upgrade or
  // after a table is distributed.
  bool is_outdated(HistoryTable table, const TableName& stem, size_t index) {
    for (size_t count = table.definitions.size(); count > 0; --count) {
      forget_later_definitions(table, count);
      target::ViewedTable viewed = viewed_table(target_, table);
      if (stands_in_any_edition(viewed, stem, index)) return true;
      if (std::exchange(viewed.is_distributed, false) && stands_in_any_edition(viewed, stem, index))
        return true;
    }
    return false;
  }

  bool stands_in_any_edition(const target::ViewedTable& table, const TableName& stem, size_t index) {
    return std::ranges::any_of(std::array{ViewEdition::Latest, ViewEdition::First}, [&](ViewEdition edition) {
      return dialect_.stands_as_written(target_, dialect_.define(target_, table, stem, edition)[index]);
    });
  }

  target::Target& target_;
  Catalog catalog_;
  Views views_;
  const target::HistoryViews& dialect_;
  Verification& result_;
  std::string unchecked_;  // the first, and why
  size_t unchecked_count_ = 0;
};

}  // namespace

void check_views(target::Target& target, const std::string& group, Verification& result) {
  ViewCheck(target, group, result).run();
}

}  // namespace trailkeep::history
