#include "shelf.h"

#include <endian.h>
#include <sqlite3.h>

#include <utility>

#include "trailkeep/base/error.h"

namespace trailkeep::history {
namespace {

template <typename Plain>
void append_plain(std::string& out, const Plain& plain) {
  out.append(reinterpret_cast<const char*>(&plain), sizeof plain);
}

template <typename Plain>
Plain take_plain(std::string_view& bytes) {
  Plain plain;
  std::memcpy(&plain, bytes.data(), sizeof plain);
  bytes.remove_prefix(sizeof plain);
  return plain;
}

// Only this process reads it back. The commonest values take less room than a Value does.
enum class Packing : char { Absent, SmallInteger, Text, Whole };

void pack(std::string& out, const Value& value) {
  const Decimal number = value.kind() == Value::Kind::Decimal ? value.as_decimal() : Decimal{0, 1};
  if (value.is_absent()) {
    append_plain(out, Packing::Absent);
  } else if (number.scale == 0 && number.coefficient == static_cast<int32_t>(number.coefficient)) {
    append_plain(out, Packing::SmallInteger);
    append_plain(out, static_cast<int32_t>(number.coefficient));
  } else if (value.kind() == Value::Kind::Text) {
    append_plain(out, Packing::Text);
    append_plain(out, static_cast<uint32_t>(value.view().size()));
  } else {
    append_plain(out, Packing::Whole);
    append_plain(out, value);
  }
  if (value.has_view()) out += value.view();
}

Value unpack(std::string_view& bytes) {
  const auto packing = take_plain<Packing>(bytes);
  if (packing == Packing::Absent) return {};
  if (packing == Packing::SmallInteger) return Value::integer(take_plain<int32_t>(bytes));
  const Value shell = packing == Packing::Text ? Value::text("") : take_plain<Value>(bytes);
  if (!shell.has_view()) return shell;
  const size_t size = packing == Packing::Text ? take_plain<uint32_t>(bytes) : shell.view().size();
  const Value value = shell.with_view(bytes.substr(0, size));
  bytes.remove_prefix(size);
  return value;
}

std::string_view blob_at(sqlite3_stmt* statement, int column) {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement, column))};
}

}  // namespace

Shelf::~Shelf() {
  for (sqlite3_stmt* statement : statements_) sqlite3_finalize(statement);
  sqlite3_close(database_);
}

void Shelf::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  fail(ExitCode::Temporary, "cannot keep rows in a temporary file: {}; TMPDIR says where it goes",
       sqlite3_errstr(status));
}

sqlite3_stmt* Shelf::bound(Statement which, std::string_view key) {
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

void Shelf::put(std::string_view key, std::span<const Value> row) {
  packed_.clear();
  for (const Value& value : row) pack(packed_, value);
  sqlite3_stmt* statement = bound(kPut, key);
  check(sqlite3_bind_blob64(statement, 2, packed_.data(), packed_.size(), SQLITE_STATIC));
  check(sqlite3_step(statement));
  is_clear_ = false;
}

void Shelf::erase(std::string_view key) {
  if (!is_clear_) check(sqlite3_step(bound(kErase, key)));
}

void Shelf::clear() {
  if (!std::exchange(is_clear_, true)) check(sqlite3_step(bound(kClear, {})));
}

void Shelf::visit(std::string_view prefix, const Visitor& visit) {
  if (is_clear_) return;
  sqlite3_stmt* statement = bound(kVisit, prefix);
  int status = SQLITE_ROW;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW && blob_at(statement, 0).starts_with(prefix)) {
    unpacked_.clear();
    for (std::string_view bytes = blob_at(statement, 1); !bytes.empty();) unpacked_.push_back(unpack(bytes));
    if (!visit(blob_at(statement, 0), unpacked_)) break;
  }
  sqlite3_reset(statement);
  if (status != SQLITE_ROW) check(status);
}

void append_sortable(std::string& key, uint64_t number) { append_plain(key, htobe64(number)); }

}  // namespace trailkeep::history
