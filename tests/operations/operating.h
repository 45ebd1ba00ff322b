#pragma once

#include <fmt/core.h>

#include <string>

#include "fixture/fixture.h"

namespace trailkeep::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline const trail::TableDef kItems = keyed_table("SHOP.T", {"A"});

// Maps SHOP.T to `log`, which has no key and so shows a doubled row. Text of more than 5 characters is an
// error.
void map_to_log(Fixture& fixture, const std::string& settings = "");
// One transaction for each id, with the id as its CSN.
void commit_ids(Fixture& fixture, int first, int last);
// Removes the trail, and writes another with a file for each id.
void begin_trail_anew(Fixture& fixture, int first, int last);
Lines logged_ids(const Fixture& fixture);
bool log_has_rows(const Fixture& fixture, int rows);
bool logs(const Process& process, const std::string& piece);

// A part of a JSON text by its JSON pointer, as text without quotes.
std::string json_at(const std::string& json, const std::string& pointer);
std::string info_at(const Fixture& fixture, const std::string& pointer);
bool reaches_state(const Fixture& fixture, const std::string& state);

}  // namespace trailkeep::test
