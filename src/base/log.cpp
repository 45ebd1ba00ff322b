#include "trailkeep/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <mutex>

#include "trailkeep/base/error.h"
#include "trailkeep/base/files.h"
#include "trailkeep/base/log_copy.h"
#include "trailkeep/base/text.h"

namespace trailkeep::log {
namespace {

constexpr std::string_view kContinuation = "\n  ";
constexpr size_t kFullCopyBytes = size_t{10} << 20;

// systemd says which stream is the journal's. A child with another standard error inherits the variable.
bool goes_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

spdlog::logger stamped_logger(spdlog::sink_ptr sink) {
  spdlog::logger made("trailkeep", std::move(sink));
  made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
  made.flush_on(spdlog::level::trace);
  return made;
}

struct Outlets {
  std::mutex mutex;
  const bool journal = goes_to_journal();
  spdlog::logger console = stamped_logger(std::make_shared<spdlog::sinks::stderr_sink_st>());
  std::optional<spdlog::logger> copy;
};

Outlets& outlets() {
  static Outlets instance;
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels.at(static_cast<size_t>(level));
}

}  // namespace

std::string safe_lines(std::string_view message, const std::string& prefix) {
  std::string safe = prefix;
  for (size_t end = 0; (end = message.find(kContinuation)) != std::string_view::npos;) {
    safe += printable(message.substr(0, end)) + "\n" + prefix + "  ";
    message.remove_prefix(end + kContinuation.size());
  }
  return safe + printable(message);
}

void write(Level level, std::string_view message) {
  constexpr std::array kJournalPriorities = {"<7>", "<6>", "<4>", "<3>"};
  Outlets& out = outlets();
  if (!out.console.should_log(to_spdlog(level))) return;
  const std::string safe = safe_lines(message, "");
  const std::lock_guard lock(out.mutex);
  show_status("");
  if (out.journal) {
    std::fputs((safe_lines(message, kJournalPriorities.at(static_cast<size_t>(level))) + "\n").c_str(),
               stderr);
  } else {
    out.console.log(to_spdlog(level), safe);
  }
  if (out.copy) out.copy->log(to_spdlog(level), safe);
}

void copy_to_file(const std::string& path) {
  const std::lock_guard lock(outlets().mutex);
  spdlog::file_event_handlers privately;
  privately.before_open = [](const std::string& name) { real_files().open_append(name); };
  try {
    outlets().copy = stamped_logger(
        std::make_shared<spdlog::sinks::rotating_file_sink_st>(path, kFullCopyBytes, 1, false, privately));
  } catch (const spdlog::spdlog_ex& error) {
    fail(errors::kFileAccess, "{}", error.what());
  }
}

void write_to_copy(const std::string& message) {
  const std::lock_guard lock(outlets().mutex);
  if (outlets().copy) outlets().copy->log(spdlog::level::info, safe_lines(message, ""));
}

void show_status(std::string_view text) {
  static const bool is_terminal = isatty(STDERR_FILENO) == 1;
  if (is_terminal) fmt::print(stderr, "\r\x1B[K{}", text);
}

void set_level(Level lowest) { outlets().console.set_level(to_spdlog(lowest)); }

}  // namespace trailkeep::log
