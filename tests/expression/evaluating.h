#pragma once

#include <gmock/gmock.h>

#include "trailkeep/base/text.h"
#include "trailkeep/mapping/expression.h"
#include "trailkeep/value/number.h"

namespace trailkeep::mapping {

// An expression and what it gives: 'text', x'bytes', a number, a time, NULL, MISSING or INVALID.
using Examples = std::vector<std::pair<std::string, std::string>>;

inline DateTime time_of(std::string_view text) { return parse_date_time(text).value(); }

// The after image of one update, with a column of each kind and state.
class Evaluating : public testing::Test, Clock {
 protected:
  Evaluating() {
    add("ID", Value::integer(42), Value::integer(41));
    add("PRICE", Value::decimal({1250, 2}));
    add("NAME", Value::text("Zoë  "), Value::text("Ann"));
    add("BORN", Value::date_time(time_of("2014-03-27 13:05:09.25")));
    add("RAW", Value::bytes({"\x01\x00", 2}));
    add("RATIO", Value::real(0.1));
    add("NIL", Value::null());
    add("GONE", Value());
    add("SECRET", Value());
    raw_ = row_;
    raw_[2] = Value::bytes("Zo\xEB");
    map_.exclude_columns = {params::NamePattern::parse_column("secret")};
    map_.lookups = {{.id = "look"}, {.id = "dw.proc", .procedure = {"dw", "proc"}}};
    group_.name = "rep1";
    group_.environment["REGION"] = "north";
  }

  Instant now() const override { return to_instant(time_of("2026-07-01 10:01:30.5")); }
  SteadyTime steady_now() const override { return {}; }
  void sleep(std::chrono::milliseconds /*time*/, const std::stop_token& /*stop*/) const override {}

  void add(const std::string& name, Value after, Value before = {}) {
    table_.columns.push_back({.name = name});
    row_.push_back(after);
    before_.push_back(before);
  }

  Expression compile(const std::string& text, const ColumnType* target = nullptr) {
    return {params::parse_expression(text, {"f", 1, 1}), scope_, target};
  }

  RowContext context() {
    return {&transaction_, &record_, false, row_, raw_, before_, row_, lookup_results_, last_error_, &arena_};
  }

  std::string result_of(const std::string& text, const ColumnType* target = nullptr) {
    const Expression expression = compile(text, target);
    const Value value = expression.evaluate(context());
    switch (value.kind()) {
      case Value::Kind::Absent: return "MISSING";
      case Value::Kind::Null: return "NULL";
      case Value::Kind::Invalid: return "INVALID";
      case Value::Kind::Text: return "'" + to_text(value) + "'";
      case Value::Kind::Bytes: return "x'" + to_hex(value.view()) + "'";
      default: return to_text(value);
    }
  }

  void expect_results(const Examples& examples) {
    for (const auto& [text, result] : examples) EXPECT_EQ(result_of(text), result) << text;
  }

  params::ReplicatSpec group_;
  params::MapSpec map_;
  trail::TableDef table_{.name = "SHOP.ORDERS"};
  Environment environment_{
      &group_, this, *TimeZone::find("Europe/Paris"), "dw", "15.8", "gg", "db1", [](std::string_view name) {
        return name == "DBNAME" ? std::optional<std::string>("ORCL") : std::nullopt;
      }};
  Scope scope_{&environment_, &table_, &map_, {0}};
  trail::RecordInfo record_{.position = {7, 1956},
                            .io_type = 115,
                            .transaction_indicator = 3,
                            .data_length = 80,
                            .commit_time = to_instant(time_of("2026-07-01 10:00:00.028")),
                            .log_position = 5000,
                            .log_rba = 12,
                            .row_id = "AAAR",
                            .user_tokens = {"TKN-USER\0scott\0", 15}};
  trail::Transaction transaction_{
      .csn = Csn("7824137832"), .id = "2.3.228025", .commit_time = record_.commit_time};
  std::vector<Value> row_;
  std::vector<Value> raw_;
  std::vector<Value> before_;
  std::vector<Value> lookup_results_;
  const LastError* last_error_ = nullptr;
  Arena arena_;
};

}  // namespace trailkeep::mapping
