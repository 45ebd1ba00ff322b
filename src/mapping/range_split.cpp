#include "trailkeep/mapping/range_split.h"

#include <fmt/format.h>

#include <cstdlib>

#include "trailkeep/base/text.h"

namespace trailkeep::mapping {
namespace {

const params::Expr* required_range(const params::Expr& condition) {
  using Kind = params::Expr::Kind;
  if (condition.kind == Kind::Call && condition.text == "RANGE" && condition.arguments.size() >= 2)
    return &condition;
  if (condition.kind != Kind::Operator || condition.text != "AND") return nullptr;
  const params::Expr* left = required_range(condition.arguments[0]);
  return left != nullptr ? left : required_range(condition.arguments[1]);
}

}  // namespace

std::string RangeShare::text() const {
  if (count == 1) return "no @RANGE";
  return fmt::format("@RANGE({}, {}{}{})", number, count, columns.empty() ? "" : ", ", columns);
}

RangeShare range_share_of(const params::MapSpec& map) {
  for (const params::Filter& filter : map.filters) {
    const params::Expr* call = required_range(filter.condition);
    if (call == nullptr) continue;
    const auto number_at = [&](size_t i) {
      return std::strtoull(call->arguments[i].text.c_str(), nullptr, 10);
    };
    // Binding the map refuses numbers that make no sense.
    if (number_at(1) < 2 || number_at(0) < 1 || number_at(0) > number_at(1)) continue;
    std::vector<std::string> columns;
    for (const params::Expr& column : std::span(call->arguments).subspan(2))
      columns.push_back(
          to_lower(column.kind == params::Expr::Kind::QuotedName ? column.text : to_string(column)));
    return {number_at(0), number_at(1), fmt::format("{}", fmt::join(columns, ", "))};
  }
  return {};
}

}  // namespace trailkeep::mapping
