#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

// The log, on standard error. A message may continue in lines that start with two blanks. Any other control
// character is escaped, so that a name cannot forge an entry.
namespace trailkeep::log {

enum class Level { Debug, Info, Warning, Error };

// As printable(), but a line that continues with an indent stays a line. `prefix` goes before each.
std::string safe_lines(std::string_view message, const std::string& prefix = "");

void write(Level level, std::string_view message);
void set_level(Level lowest);
// On a terminal, keeps one line below the log; empty text takes it away. Elsewhere it does nothing.
void show_status(std::string_view text);

template <typename... Args>
void debug(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Debug, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Info, fmt::format(format, std::forward<Args>(args)...));
}
template <typename... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::Warning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace trailkeep::log
