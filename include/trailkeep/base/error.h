#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace trailkeep {

// The process's exit codes, as in sysexits.h.
enum class ExitCode : int {
  Ok = 0,
  Usage = 64,
  Data = 65,
  TrailMissing = 66,
  Bug = 70,
  Temporary = 75,
  Config = 78,
};

// Every failure that a user can cause or fix. Its text is logged: it never holds a password or a row value.
class Error : public std::runtime_error {
 public:
  // What decides the fix that the operator is offered.
  enum class Kind : uint8_t {
    Other,
    UnreadableTrail,  // the trail cannot be read on from place()
    UnappliedRecord,  // the record at place() was read, but cannot be applied
    OwnAdvice,        // the text says how to resume
  };
  struct Place {
    std::string path;
    uint64_t rba;
  };

  Error(ExitCode code, const std::string& message, Kind kind = Kind::Other, Place place = {})
      : std::runtime_error(message), code_(code), kind_(kind), place_(std::move(place)) {}
  ExitCode code() const { return code_; }
  Kind kind() const { return kind_; }
  const Place& place() const { return place_; }

 private:
  ExitCode code_;
  Kind kind_;
  Place place_;
};

template <typename... Args>
[[noreturn]] void fail(ExitCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

// For bad data, with a text that says how to resume.
template <typename... Args>
[[noreturn]] void fail_with_advice(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(ExitCode::Data, fmt::format(format, std::forward<Args>(args)...), Error::Kind::OwnAdvice);
}

[[noreturn]] inline void fail_in_trail(const std::string& path, uint64_t rba, std::string_view cause) {
  throw Error(ExitCode::Data, fmt::format("{}, RBA {}: {}", path, rba, cause), Error::Kind::UnreadableTrail,
              {path, rba});
}

// One row cannot be mapped or written. These, and only these, are subject to the user's error policies.
class RowError : public Error {
 public:
  enum class Cause {
    BadValue,      // a value cannot be decoded, or does not fit its column
    BadCharacter,  // bytes that are not text in their character set
    TooLong,       // text or bytes longer than their column
    Overflow,      // a number too large for its column
    NotNull,       // NULL for a column that refuses it
    Duplicate,     // a unique key is taken
    MissingRow,    // an update or delete found no row
    Raised,        // a filter's RAISEERROR; the number is in native()
    Rejected,      // any other refusal by the database
  };

  // `native` is the database's own code: a SQLSTATE on PostgreSQL, a number elsewhere.
  RowError(Cause cause, const std::string& message, std::string native = {})
      : Error(ExitCode::Data, message), cause_(cause), native_(std::move(native)) {}
  Cause cause() const { return cause_; }
  const std::string& native() const { return native_; }

  // The same error, with `context` and a colon in front of its text.
  RowError within(std::string_view context) const {
    return {cause_, fmt::format("{}: {}", context, what()), native_};
  }

 private:
  Cause cause_;
  std::string native_;
};

template <typename... Args>
[[noreturn]] void reject_value(fmt::format_string<Args...> format, Args&&... args) {
  throw RowError(RowError::Cause::BadValue, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace trailkeep
