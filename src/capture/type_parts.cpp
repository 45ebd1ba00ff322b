#include "type_parts.h"

#include <fmt/format.h>

#include <algorithm>

namespace trailkeep::capture {
namespace {

// A row for each label, field or inner type: its kind, type, label, version, and whether the version may be
// later than a value. A label that the command which made its type wrote cannot be, nor one whose number has
// wrapped around.
constexpr const char* kPartsSql = R"(
  SELECT kind, held, label, version, may_be_later AND age(version) BETWEEN 0 AND 2147483646 FROM pg_type t, LATERAL (
    SELECT 'd', typbasetype, '', NULL::xid, false, 0 WHERE typtype = 'd'
    UNION ALL SELECT 'a', typelem, '', NULL, false, 0 WHERE typtype = 'b' AND typelem <> 0 AND typlen = -1
    UNION ALL SELECT CASE t.oid WHEN rngtypid THEN 'r' ELSE 'm' END, rngsubtype, '', NULL, false, 0
      FROM pg_range r WHERE t.oid::text IN (rngtypid::text, to_jsonb(r) ->> 'rngmultitypid')
    UNION ALL SELECT 'c', atttypid, '', a.xmin, attisdropped, attnum FROM pg_attribute a WHERE attrelid = typrelid AND attnum > 0
    UNION ALL SELECT 'e', 0, enumlabel::text, e.xmin, NOT (e.xmin = t.xmin AND e.cmin = t.cmin), 0
      FROM pg_enum e WHERE enumtypid = t.oid
  ) part (kind, held, label, version, may_be_later, number)
  WHERE t.oid = {} ORDER BY number)";

enum PartField : uint8_t { kPartKind, kPartType, kPartLabel, kPartVersion, kPartMayBeLater };

// Numbers wrap around. A transaction's own DDL may have come after its rows.
bool may_follow(uint32_t version, uint32_t transaction) {
  return version != 0 && static_cast<int32_t>(version - transaction) >= 0;
}

// Where the first piece of a list ends.
size_t first_comma(std::string_view list) {
  bool is_quoted = false;
  for (size_t at = 0; at < list.size(); ++at) {
    if (list[at] == ',' && !is_quoted) return at;
    if (list[at] == '"') is_quoted = !is_quoted;
    if (list[at] == '\\') ++at;
  }
  return list.size();
}

std::string_view without_braces(std::string_view element) {
  element.remove_prefix(std::min(element.find_first_not_of('{'), element.size()));
  return element.substr(0, element.find_last_not_of('}') + 1);
}

}  // namespace

TypeParts::TypeParts(Connection& sql, TypeId type, const Shape::Column& column) {
  if (type < kFirstUserType) return;
  for (const Row& row : sql.query(fmt::format(kPartsSql, type))) {
    const auto held = static_cast<TypeId>(std::stoul(row[kPartType]));
    if (row[kPartKind] == "d") {
      *this = TypeParts(sql, held, column);
      return;
    }
    const auto version =
        row[kPartMayBeLater] == "t" ? static_cast<uint32_t>(std::stoul(row[kPartVersion])) : 0;
    kind_ = static_cast<Kind>(row[kPartKind][0]);
    if (kind_ == Kind::Enum) {
      if (column.has_label_of_version(row[kPartVersion])) labels_[row[kPartLabel]] = version;
    } else if (held == 0) {
      drops_.push_back(version);
    } else {
      inner_.emplace_back(sql, held, column);
    }
  }
  if (kind_ != Kind::Composite && !inner_.empty() && inner_[0].kind_ == Kind::Other) kind_ = Kind::Other;
}

bool TypeParts::explain(std::string_view value, uint32_t transaction) {
  switch (kind_) {
    case Kind::Other: return true;
    case Kind::Enum: {
      const auto label = labels_.find(value);
      if (label == labels_.end() || may_follow(label->second, transaction)) return false;
      label->second = 0;
      return true;
    }
    // An array may state its bounds first.
    case Kind::Array: value.remove_prefix(std::min(value.find('{'), value.size())); break;
    case Kind::Composite:
      if (std::ranges::any_of(drops_, [&](uint32_t drop) { return may_follow(drop, transaction); }))
        return false;
      drops_.clear();
      break;
    case Kind::Range:
      if (value == "empty") return true;
      break;
    case Kind::Multirange: break;
  }
  return value.size() >= 2 && explain_pieces(value.substr(1, value.size() - 2), transaction);
}

bool TypeParts::explain_pieces(std::string_view list, uint32_t transaction) {
  if (inner_.empty()) return list.empty();
  for (size_t index = 0;; ++index) {
    const size_t end = first_comma(list);
    if (!explain_piece(list.substr(0, end), index, transaction)) return false;
    if (end == list.size()) return kind_ != Kind::Composite || index + 1 == inner_.size();
    list.remove_prefix(end + 1);
  }
}

// An empty piece is NULL, or a bound that is not there.
bool TypeParts::explain_piece(std::string_view piece, size_t index, uint32_t transaction) {
  if (kind_ == Kind::Array) piece = without_braces(piece);
  // Each bound comes with its range's bracket.
  if (kind_ == Kind::Multirange && !piece.empty())
    piece = piece.substr(index % 2 == 0 ? 1 : 0, piece.size() - 1);
  if (piece.empty() || (kind_ == Kind::Array && piece == "NULL")) return true;
  if (kind_ != Kind::Composite) index = 0;
  return index < inner_.size() &&
         (inner_[index].kind_ == Kind::Other || inner_[index].explain(unquoted(piece), transaction));
}

// An array puts a backslash before a quote, and the others double it.
std::string_view TypeParts::unquoted(std::string_view piece) {
  if (!piece.starts_with('"')) return piece;
  unquoted_.clear();
  for (size_t at = 1; at + 1 < piece.size(); ++at)
    unquoted_ += piece[at] == '\\' || piece[at] == '"' ? piece[++at] : piece[at];
  return unquoted_;
}

}  // namespace trailkeep::capture
