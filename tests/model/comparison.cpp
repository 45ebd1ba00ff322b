#include "model/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json.hpp>

namespace trailkeep::test {
namespace {

uint64_t total_of(const boost::json::value& checkpoint, std::string_view name) {
  const boost::json::value* total = checkpoint.at("totals").as_object().if_contains(name);
  return total == nullptr ? 0 : total->to_number<uint64_t>();
}

}  // namespace

// The row begins with the checkpoint's JSON.
Standing Comparison::standing_in(std::string_view row) const {
  const boost::json::value checkpoint = boost::json::parse(row.substr(0, row.rfind('}') + 1));
  std::set<std::string> ids;
  for (const boost::json::value& id : checkpoint.at("ids_at_csn").as_array()) ids.emplace(id.as_string());
  const std::optional<size_t> count =
      model_.count_up_to(std::stoull(std::string(checkpoint.at("csn").as_string())), ids);
  if (!count) throw Violation(fmt::format("the checkpoint names no prefix of the source: {}", row));
  if (total_of(checkpoint, "changes") - total_of(checkpoint, "repeated") != model_.after(*count).changes) {
    throw Violation(
        fmt::format("the checkpoint should count {} changes: {}", model_.after(*count).changes, row));
  }
  const boost::json::value& cursor = checkpoint.at("cursor");
  return {*count,
          checkpoint.at("revision").to_number<uint64_t>(),
          {cursor.at("seqno").to_number<uint32_t>(), cursor.at("rba").to_number<uint64_t>()}};
}

Standing Comparison::of_all_rows() const {
  const std::vector<std::string> checkpoint =
      query_(fmt::format("select state from {}checkpoint", own_prefix_));
  const Standing standing = checkpoint.empty() ? Standing() : standing_in(checkpoint[0]);
  const auto compare = [&](const std::string& sql, Model::Rows expected) {
    const std::vector<std::string> found = query_(sql);
    const auto [is, should] = std::ranges::mismatch(found, expected);
    if (is == found.end() && should == expected.end()) return;
    throw Violation(fmt::format("after {} transactions, row {} of `{}` is {} and should be {}",
                                standing.transactions, is - found.begin() + 1, sql,
                                is == found.end() ? "missing" : *is,
                                should == expected.end() ? "absent" : *should));
  };
  const Model::State& state = model_.after(standing.transactions);
  compare("select id, n, a, b from items order by id", state.items);
  compare("select id, n, a, b from log order by n", model_.log(state));
  compare("select _seq, _csn, _txid, _op, _image, id, n, a, b from history order by _seq",
          model_.history(state));
  compare(fmt::format("select id, txid, case when target_table like '%log' then 'log' else 'items' end "
                      "from {}exceptions order by id",
                      own_prefix_),
          model_.exceptions(state));
  return standing;
}

Standing Comparison::of_counts() const {
  const std::vector<std::string> rows = query_(fmt::format(
      "select state, (select count(*) from items), (select count(*) from log), (select count(*) from "
      "history), (select count(*) from {0}exceptions) from {0}checkpoint",
      own_prefix_));
  if (rows.empty()) return {};
  const Standing standing = standing_in(rows[0]);
  const Model::State& state = model_.after(standing.transactions);
  const std::string counts = fmt::format("|{}|{}|{}|{}", state.items.size(), state.log_rows,
                                         state.history_rows, state.exception_rows);
  if (!rows[0].ends_with(counts))
    throw Violation(fmt::format("the tables should have {} rows, by the checkpoint: {}", counts, rows[0]));
  return standing;
}

}  // namespace trailkeep::test
