// Opening the file, settings and locks.

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <thread>

#include "sqlite/connect.h"
#include "sqlite/sqlite_target.h"
#include "trailkeep/base/text.h"

namespace trailkeep::target::sqlite {
namespace {

constexpr std::chrono::milliseconds kLockPoll(2);
constexpr int kLockAttempts = std::chrono::seconds(30) / kLockPoll;

// One thread at a time uses a connection, and sqlite3_interrupt takes no lock. If SQLite is in use already
// it refuses, and is only slower.
void do_without_locks() {
  static std::once_flag once;
  std::call_once(once, [] {
    sqlite3_config(SQLITE_CONFIG_MULTITHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  });
}

}  // namespace

SqliteTarget::SqliteTarget(std::string_view path, const Login& login)
    : SqlTarget(login, {.backtick_names = true, .bracket_names = true}),
      suppress_triggers_(login.suppress_triggers) {
  if (path.empty() || path == ":memory:")
    fail(errors::kBadUrl, "sqlite: must be followed by the path of a file");
  path_ = std::filesystem::absolute(path);
  // SOCI's connection string has no way to escape one.
  if (contains(path_, "\"")) fail(errors::kBadUrl, "the path of a SQLite file cannot hold a double quote");
  do_without_locks();
  open_file();
  facts_ = {.database = path_, .version = sqlite3_libversion()};

  sqlite3_busy_handler(
      connection_,
      [](void* self, int attempts) -> int {
        return static_cast<SqliteTarget*>(self)->wait_for_lock(attempts);
      },
      this);
  sqlite3_db_config(connection_, SQLITE_DBCONFIG_ENABLE_TRIGGER, suppress_triggers_ ? 0 : 1, nullptr);
  // Or a quoted name that is not a column's would be read as a string.
  sqlite3_db_config(connection_, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  command("PRAGMA cache_size = -16384");
  force_settings();
  offer_bulk_writer(make_bulk_writer());
}

void SqliteTarget::force_settings() {
  command(suppress_triggers_ ? "PRAGMA foreign_keys = OFF" : "PRAGMA foreign_keys = ON");
  command("PRAGMA ignore_check_constraints = OFF");
  if (read_only()) {
    command("PRAGMA query_only = ON");
  } else {
    use_write_ahead_log();
    command("PRAGMA schema_version");
    if (!watch_) watch_.emplace(connection_, path_);
  }
}

SqliteTarget::~SqliteTarget() { let_go_if_damaged(); }

FileWatch::Damage SqliteTarget::let_go_if_damaged() {
  const FileWatch::Damage damage = watch_ ? watch_->look() : FileWatch::Damage::None;
  if (damage == FileWatch::Damage::None) return damage;
  sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  if (damage == FileWatch::Damage::Moved) {
    // The log belongs to the file that has gone. Whoever opened a new one would read it as part of that.
    sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr);
    sqlite3_wal_checkpoint_v2(connection_, "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  }
  return damage;
}

// Only a person can tell whether the file that is there is sound, and is the one to write to.
void SqliteTarget::check_file() {
  switch (let_go_if_damaged()) {
    case FileWatch::Damage::None: return;
    case FileWatch::Damage::Moved:
      fail(errors::kSqliteFileReplaced,
           "{} was replaced, moved or deleted while it was open; put the right file there, and start the "
           "group again",
           path_);
    case FileWatch::Damage::Overwritten:
      fail(errors::kSqliteFileReplaced,
           "{0} was written over while it was open; if that was a restore, delete {0}-wal and {0}-shm and "
           "restore it "
           "again before you start the group",
           path_);
    case FileWatch::Damage::LogRemoved:
      fail(errors::kSqliteFileReplaced,
           "the write-ahead log of {} was removed while it was open; run PRAGMA integrity_check on the file "
           "before "
           "you start the group",
           path_);
  }
}

void SqliteTarget::begin() {
  check_file();
  SqlTarget::begin();
}

void SqliteTarget::commit_unless_altered() {
  check_file();
  SqlTarget::commit_unless_altered();
  if (watch_) watch_->note_own_writes();
}

uint64_t SqliteTarget::run(std::string_view sql, std::span<const Value> parameters, const RowVisitor& visit) {
  if (sqlite3_get_autocommit(connection_) != 0) check_file();
  return SqlTarget::run(sql, parameters, visit);
}

void SqliteTarget::open_file() {
  std::string options = fmt::format("db=\"{}\"{}", path_, read_only() ? " readonly=1" : "");
  if (!read_only()) {
    // SQLite gives its other files this one's mode.
    const Descriptor made(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!made && errno != EEXIST) fail_on_file("open", path_);
  } else if (access(path_.c_str(), R_OK) != 0) {
    if (errno != ENOENT || access(std::filesystem::path(path_).parent_path().c_str(), X_OK) != 0)
      fail_on_file("open", path_);
    // A file that the first run will make reads as the empty database that it will be.
    options = ":memory:";
  }
  try {
    session_.open(soci::sqlite3, options);
  } catch (const soci::soci_error& error) {
    fail(errors::kReadOnly, "cannot open {}: {}", path_, error.get_error_message());
  }
  connection_ = static_cast<soci::sqlite3_session_backend*>(session_.get_backend())->conn_;
  // SQLite would open it all the same, and fail only at the first change.
  if (!read_only() && sqlite3_db_readonly(connection_, "main") == 1)
    fail(errors::kReadOnly, "cannot write to {}: it is read-only for this user", path_);
}

std::vector<std::string> SqliteTarget::missing_access() const {
  for (const std::string& path : {path_, std::filesystem::path(path_).parent_path().string()}) {
    if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) return {"write access to " + path};
  }
  return {};
}

void SqliteTarget::use_write_ahead_log() {
  // The switch does not wait for another connection that is making it.
  for (int attempts = 0;
       sqlite3_exec(connection_, "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr) != SQLITE_OK;
       ++attempts) {
    if (sqlite3_errcode(connection_) != SQLITE_BUSY || attempts == 2) raise_last_error(Parameters::None);
    std::this_thread::sleep_for(kLockPoll * 25);
  }
  command("PRAGMA synchronous = FULL");
  // One large transaction should not leave a large log for good.
  command("PRAGMA journal_size_limit = 67108864");
}

bool SqliteTarget::wait_for_lock(int attempts) {
  if (attempts >= kLockAttempts || cancelled_) return false;
  std::this_thread::sleep_for(kLockPoll);
  return true;
}

void SqliteTarget::cancel() {
  cancelled_ = true;
  sqlite3_interrupt(connection_);
}

// SQLite's name for the file has its symbolic links resolved.
std::string SqliteTarget::path_beside(std::string_view suffix) const {
  const std::string_view opened = sqlite3_db_filename(connection_, "main");
  return fmt::format("{}{}", opened.empty() ? path_ : opened, suffix);
}

std::string SqliteTarget::lock_path(std::string_view name) const {
  std::string suffix = "-";
  for (const char byte : name)
    suffix += byte == '/' || byte == '%' ? "%" + to_hex({&byte, 1}) : std::string(1, byte);
  return path_beside(suffix + ".lock");
}

// Another user's run, or a copy, may have left these behind.
Findings SqliteTarget::inspect_server(std::string_view lock_name) {
  Findings found;
  for (const auto& [path, mode] :
       {std::pair{lock_path(lock_name), R_OK}, {path_beside("-wal"), W_OK}, {path_beside("-shm"), W_OK}}) {
    if (access(path.c_str(), mode) != 0 && errno != ENOENT)
      found.faults.push_back(fmt::format("this user cannot {} {}: change its owner or mode",
                                         mode == R_OK ? "read" : "write to", path));
  }
  return found;
}

bool SqliteTarget::try_lock(std::string_view name) {
  const std::string path = lock_path(name);
  if (locks_.contains(path)) return true;
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file) fail_on_file("open", path);
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail_on_file("open", path);
    return false;
  }
  locks_.emplace(path, std::move(file));
  return true;
}

// Some errors have rolled it back already.
void SqliteTarget::abandon() {
  if (sqlite3_get_autocommit(connection_) == 0) command("ROLLBACK");
}

std::unique_ptr<Target> connect(std::string_view address, const Login& login) {
  return std::make_unique<SqliteTarget>(address, login);
}

}  // namespace trailkeep::target::sqlite
