#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trailkeep {

// A source database's commit sequence number. It keeps the source's spelling.
class Csn {
 public:
  enum class Form : uint8_t {
    Number,      // 7824137832
    PostgreSql,  // 00000000/05002818
    MySql,       // 000000000000000000007:000000000010444
    Other,       // ordered as text, and only against text of the same length
  };

  explicit Csn(std::string_view text);
  // For what a user typed: nothing if it has no known form.
  static std::optional<Csn> parse(std::string_view text);

  const std::string& text() const { return text_; }
  Form form() const { return form_; }

  // Throws a Data error if the two have different forms, and so no order.
  std::strong_ordering operator<=>(const Csn& other) const;
  bool operator==(const Csn& other) const { return (*this <=> other) == 0; }

 private:
  std::string text_;
  Form form_ = Form::Other;
  uint64_t high_ = 0;
  uint64_t low_ = 0;
};

}  // namespace trailkeep
