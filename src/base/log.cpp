#include "trailkeep/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <array>

#include "trailkeep/base/text.h"

namespace trailkeep::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("trailkeep", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l: %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

spdlog::level::level_enum to_spdlog(Level level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels.at(static_cast<size_t>(level));
}

}  // namespace

void write(Level level, std::string_view message) {
  constexpr std::string_view kContinuation = "\n  ";
  std::string safe;
  for (size_t end = 0; (end = message.find(kContinuation)) != std::string_view::npos;) {
    safe.append(printable(message.substr(0, end))).append(kContinuation);
    message.remove_prefix(end + kContinuation.size());
  }
  show_status("");
  logger().log(to_spdlog(level), safe.append(printable(message)));
}

void show_status(std::string_view text) {
  static const bool is_terminal = isatty(STDERR_FILENO) == 1;
  if (is_terminal) fmt::print(stderr, "\r\x1B[K{}", text);
}

void set_level(Level lowest) { logger().set_level(to_spdlog(lowest)); }

}  // namespace trailkeep::log
