#include "spill_map.h"

#include <endian.h>
#include <sqlite3.h>

#include <utility>

#include "packing.h"
#include "trailkeep/base/error.h"

namespace trailkeep::history {
namespace {

std::string_view blob_at(sqlite3_stmt* statement, int column) {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement, column))};
}

}  // namespace

SpillMap::~SpillMap() {
  for (sqlite3_stmt* statement : statements_) sqlite3_finalize(statement);
  sqlite3_close(database_);
}

void SpillMap::check(int status) const {
  if (status != SQLITE_OK && status != SQLITE_DONE) fail_on_temporary_file(sqlite3_errstr(status));
}

sqlite3_stmt* SpillMap::bound(Statement which, std::string_view key) {
  if (database_ == nullptr) {
    check(sqlite3_open_v2("", &database_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr));
    const std::string setup = fmt::format(
        "PRAGMA journal_mode = OFF; PRAGMA secure_delete = OFF; PRAGMA cache_size = -{}; BEGIN; "
        "CREATE TABLE shelf (key BLOB PRIMARY KEY, row BLOB) WITHOUT ROWID",
        megabytes_ * 1024);
    check(sqlite3_exec(database_, setup.c_str(), nullptr, nullptr, nullptr));
    constexpr std::array kSql = {"REPLACE INTO shelf VALUES (?, ?)", "DELETE FROM shelf WHERE key = ?",
                                 "DELETE FROM shelf",
                                 "SELECT key, row FROM shelf WHERE key >= ? ORDER BY key"};
    for (size_t i = 0; i < kSql.size(); ++i)
      check(sqlite3_prepare_v2(database_, kSql[i], -1, &statements_[i], nullptr));
  }
  sqlite3_stmt* statement = statements_[which];
  sqlite3_reset(statement);
  if (which != kClear)
    check(sqlite3_bind_blob64(statement, 1, key.empty() ? "" : key.data(), key.size(), SQLITE_STATIC));
  return statement;
}

void SpillMap::note(ExternalSort::Action action, std::string_view key, std::span<const Value> row) {
  pack_row(packed_, row);
  if (!sort_.add({action, key, packed_})) settle();
}

void SpillMap::erase(std::string_view key) {
  if (!is_clear_ || !sort_.empty()) note(ExternalSort::Action::Erase, key, {});
}

void SpillMap::clear() {
  sort_.clear();
  if (!std::exchange(is_clear_, true)) check(sqlite3_step(bound(kClear, {})));
}

void SpillMap::settle() {
  if (sort_.empty()) return;
  const bool was_clear = std::exchange(is_clear_, false);
  sort_.visit([&](const ExternalSort::Note& note) {
    if (note.action == ExternalSort::Action::Erase) {
      if (!was_clear) check(sqlite3_step(bound(kErase, note.key)));
      return;
    }
    std::string_view row = note.row;
    if (note.action == ExternalSort::Action::Amend && !was_clear) {
      visit_settled(note.key, [&](std::string_view key, std::string_view earlier) {
        if (key == note.key) row = packed_ = sort_.amended(earlier, row);
        return false;
      });
    }
    sqlite3_stmt* statement = bound(kPut, note.key);
    check(sqlite3_bind_blob64(statement, 2, row.data(), row.size(), SQLITE_STATIC));
    check(sqlite3_step(statement));
  });
  sort_.clear();
}

template <typename Visit>
void SpillMap::visit_settled(std::string_view prefix, Visit visit) {
  sqlite3_stmt* statement = bound(kVisit, prefix);
  int status = SQLITE_ROW;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW && blob_at(statement, 0).starts_with(prefix)) {
    if (!visit(blob_at(statement, 0), blob_at(statement, 1))) break;
  }
  sqlite3_reset(statement);
  if (status != SQLITE_ROW) check(status);
}

void SpillMap::visit(std::string_view prefix, const Visitor& visit) {
  const auto unpack_and_visit = [&](std::string_view key, std::string_view row) {
    unpack_row(row, unpacked_);
    return visit(key, unpacked_);
  };
  if (is_clear_ && prefix.empty()) {
    bool wants_more = true;
    return sort_.visit([&](const ExternalSort::Note& note) {
      if (wants_more && note.action != ExternalSort::Action::Erase)
        wants_more = unpack_and_visit(note.key, note.row);
    });
  }
  settle();
  if (!is_clear_) visit_settled(prefix, unpack_and_visit);
}

void append_sortable(std::string& key, uint64_t number) { append_plain(key, htobe64(number)); }

}  // namespace trailkeep::history
