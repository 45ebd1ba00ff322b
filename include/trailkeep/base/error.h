#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "trailkeep/base/error_codes.h"

namespace trailkeep {

// The record that an error is about.
struct TrailPlace {
  enum class Fault : uint8_t {
    Unreadable,  // the trail cannot be read on from here
    Unapplied,   // the record was read, but cannot be applied
  };

  Fault fault;
  std::string path;
  uint64_t rba;
};

// Every failure that a user can cause or fix. Code decides by its fields, and never by its text. The text is
// logged, so it never holds a password or a row value.
class Error : public std::runtime_error {
 public:
  struct Details {
    // The database's own code: a SQLSTATE on PostgreSQL, a number elsewhere.
    std::string native;
    std::optional<TrailPlace> place;
    // How to resume, where only the thrower knows; operations::with_advice works out the rest. Each line
    // begins with a line break and two blanks. what() ends with it.
    std::string advice;
  };

  Error(ErrorCode code, const std::string& message, Details details = {})
      : std::runtime_error(message + details.advice), code_(code), details_(std::move(details)) {}

  ErrorCode code() const { return code_; }
  ErrorCategory category() const { return code_.category; }
  // Whether the same work may succeed later, on a new connection, with nobody's help.
  bool is_temporary() const { return category() == ErrorCategory::Temporary; }
  const std::string& native() const { return details_.native; }
  const std::optional<TrailPlace>& place() const { return details_.place; }
  bool has_place(TrailPlace::Fault fault) const { return place() && place()->fault == fault; }
  const std::string& advice() const { return details_.advice; }

 private:
  ErrorCode code_;
  Details details_;
};

// As people read it: "[trail-damaged] dirdat/tr000000007, RBA 1956: ...".
inline std::string with_code(const Error& error) {
  return fmt::format("[{}] {}", error.code().name, error.what());
}

template <typename... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

[[noreturn]] inline void fail_in_trail(ErrorCode code, const std::string& path, uint64_t rba,
                                       std::string_view cause) {
  throw Error(code, fmt::format("{}, RBA {}: {}", path, rba, cause),
              {.place = TrailPlace{TrailPlace::Fault::Unreadable, path, rba}});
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

  RowError(Cause cause, const std::string& message, std::string native = {})
      : Error(code_of(cause), message, {.native = std::move(native)}), cause_(cause) {}
  Cause cause() const { return cause_; }

  // The same error, with `context` and a colon in front of its text.
  RowError within(std::string_view context) const {
    return {cause_, fmt::format("{}: {}", context, what()), native()};
  }

 private:
  static constexpr ErrorCode code_of(Cause cause) {
    switch (cause) {
      case Cause::BadValue: return errors::kBadValue;
      case Cause::BadCharacter: return errors::kBadCharacter;
      case Cause::TooLong: return errors::kTooLong;
      case Cause::Overflow: return errors::kOverflow;
      case Cause::NotNull: return errors::kNullValue;
      case Cause::Duplicate: return errors::kDuplicateKey;
      case Cause::MissingRow: return errors::kMissingRow;
      case Cause::Raised: return errors::kFilterRaised;
      case Cause::Rejected: break;
    }
    return errors::kRowRejected;
  }

  Cause cause_;
};

template <typename... Args>
[[noreturn]] void reject_value(fmt::format_string<Args...> format, Args&&... args) {
  throw RowError(RowError::Cause::BadValue, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace trailkeep
