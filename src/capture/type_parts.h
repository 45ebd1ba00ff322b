#pragma once

#include <map>

#include "columns.h"

namespace trailkeep::capture {

// The enums and composites in a column's type, at any depth, as the catalog has them now.
//
// The log spells a value as its type stood at the time. Two shapes show a change to a label or field that the
// first one has. One that was added and then renamed or dropped between the two shows only in the values that
// used it, so each value is held against this.
class TypeParts {
 public:
  // Leaves out the labels that are newer than `column`, since no later shape would show their rename.
  TypeParts(Connection& sql, TypeId type, const Shape::Column& column);

  // Whether a value that this transaction wrote is still spelled so.
  bool explain(std::string_view value, uint32_t transaction);

 private:
  enum class Kind : char {
    Other = 0,
    Enum = 'e',
    Array = 'a',
    Composite = 'c',
    Range = 'r',
    Multirange = 'm'
  };

  bool explain_pieces(std::string_view list, uint32_t transaction);
  bool explain_piece(std::string_view piece, size_t index, uint32_t transaction);
  std::string_view unquoted(std::string_view piece);

  Kind kind_ = Kind::Other;
  // Each with the transaction that gave it its name; 0 if that is known to be older than all values to come.
  std::map<std::string, uint32_t, std::less<>> labels_;
  std::vector<uint32_t> drops_;   // the transactions that dropped a field
  std::vector<TypeParts> inner_;  // a composite's fields, or else the one type of the elements or bounds
  std::string unquoted_;
};

}  // namespace trailkeep::capture
