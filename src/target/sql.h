#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "trailkeep/base/sql_token.h"
#include "trailkeep/target/target.h"

namespace trailkeep::target {

// A statement's text, cut at its parameters, so that nothing has to look for them again.
class Sql {
 public:
  Sql() = default;
  explicit Sql(std::string_view text) : pieces_{std::string(text)} {}
  // Cuts at each `?` that is not in a literal, a quoted name or a comment.
  static Sql parse(std::string_view text, const SqlQuoting& quoting);

  Sql& operator<<(std::string_view text) {
    pieces_.back() += text;
    return *this;
  }
  // `type` is that of the column that the value is for, if there is one.
  Sql& parameter(const ColumnType* type = nullptr) {
    pieces_.emplace_back();
    types_.push_back(type);
    return *this;
  }

  size_t parameter_count() const { return types_.size(); }
  const ColumnType* type(size_t parameter) const { return types_[parameter]; }
  // The text before a parameter, or after the last.
  const std::string& piece(size_t index) const { return pieces_[index]; }
  enum class Placeholders {
    QuestionMarks,
    Numbered,  // $1, $2 and so on
  };
  std::string text(Placeholders placeholders = Placeholders::QuestionMarks) const;

 private:
  std::vector<std::string> pieces_{""};
  std::vector<const ColumnType*> types_;
};

// Adds an item to a list.
void append_item(std::string& list, std::string_view item, std::string_view separator = ", ");

}  // namespace trailkeep::target
