#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "expression/conversions.h"
#include "expression/functions.h"
#include "trailkeep/base/text.h"
#include "trailkeep/value/number.h"

// @RANGE. Running groups have split their rows by this hash, so it must never change: docs/functions.md
// defines it, and it leans on no other layer's idea of identity.
namespace trailkeep::mapping::expression {
namespace {

class RangeHash {
 public:
  void add(const Value& value, Arena& arena) {
    if (value.is_null()) {
      add_bytes("\xFE");
    } else if (value.is_number()) {
      add_number(bytes_of(to_exact_number(value, arena).value(), arena));
    } else if (value.kind() == Value::Kind::DateTime) {
      const DateTime time = value.as_date_time();
      fmt::memory_buffer text;
      fmt::format_to(fmt::appender(text), "{}.{:09}", time.utc_seconds(), time.nanos);
      add_bytes({text.data(), text.size()});
    } else {
      add_bytes(trim_trailing_spaces(value.view()));
    }
    add_bytes("\xFF");
  }

  // MurmurHash3's finaliser, because FNV's low bits are weak.
  uint64_t result() const {
    uint64_t mixed = (state_ ^ state_ >> 33) * 0xFF51AFD7ED558CCD;
    mixed = (mixed ^ mixed >> 33) * 0xC4CEB9FE1A85EC53;
    return mixed ^ mixed >> 33;
  }

 private:
  void add_number(std::string_view text) {
    if (text.find('.') != std::string_view::npos) text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
    add_bytes(text);
  }

  // FNV-1a.
  void add_bytes(std::string_view bytes) {
    for (const unsigned char byte : bytes) state_ = (state_ ^ byte) * 0x100000001B3;
  }

  uint64_t state_ = 0xCBF29CE484222325;
};

uint64_t range_number(const Expr& expr) {
  uint64_t number = 0;
  const char* end = expr.text.data() + expr.text.size();
  if (expr.kind != Expr::Kind::Number || std::from_chars(expr.text.data(), end, number).ptr != end ||
      number == 0) {
    refuse(expr.location,
           "@RANGE begins with two whole numbers from 1 up: this range, and how many there are");
  }
  return number;
}

Operand compile_range(const Expr& call, Compiler& compiler) {
  const uint64_t range = range_number(call.arguments[0]);
  const uint64_t ranges = range_number(call.arguments[1]);
  if (range > ranges) refuse(call.location, "there is no range {} among {}", range, ranges);

  Scope& scope = compiler.scope();
  const size_t read_before = compiler.columns_read().size();
  std::vector<Operand> hashed;
  for (const Expr& argument : std::span(call.arguments).subspan(2)) {
    if (argument.kind == Expr::Kind::QuotedName) compiler.require_column(argument);
    hashed.push_back(compiler.compile(argument));
  }
  if (hashed.empty()) {
    for (const size_t column : scope.key_columns) {
      hashed.push_back(
          compiler.compile({Expr::Kind::Name, scope.source->columns[column].name, {}, call.location}));
    }
  }
  if (hashed.empty())
    refuse(call.location, "{} has no key, so @RANGE must name its columns", scope.source->name);
  for (const size_t column : std::span(compiler.columns_read()).subspan(read_before)) {
    if (std::ranges::count(scope.range_columns, column) == 0) scope.range_columns.push_back(column);
  }

  return [hashed = std::move(hashed), range, ranges](Run& run) {
    RangeHash hash;
    for (const Operand& operand : hashed) {
      const Value value = operand(run);
      if (!value.is_present() && !value.is_null()) return value;
      hash.add(value, run.arena());
    }
    return boolean(hash.result() % ranges + 1 == range);
  };
}

constexpr Function kRangeFunctions[] = {{"RANGE", 2, kMany, compile_range}};

}  // namespace

std::span<const Function> range_functions() { return kRangeFunctions; }

}  // namespace trailkeep::mapping::expression
