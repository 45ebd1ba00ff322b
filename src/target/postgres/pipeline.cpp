#include "postgres/pipeline.h"

#include "postgres/types.h"
#include "row_sql.h"

namespace trailkeep::target::postgres {
namespace {

// libpq reads replies whenever it cannot write, so full sockets do not deadlock. This bounds what it keeps.
constexpr size_t kMaxAwaited = 4096;

}  // namespace

const char* const* TextParameters::of(std::span<const Value> values) {
  texts_.clear();
  starts_.clear();
  for (const Value& value : values) {
    starts_.push_back(texts_.size());
    append_input(texts_, value);
    texts_ += '\0';
  }
  pointers_.clear();
  for (size_t i = 0; i < values.size(); ++i)
    pointers_.push_back(values[i].is_present() ? &texts_[starts_[i]] : nullptr);
  return pointers_.data();
}

void Pipeline::send_prepared(const std::string& name, std::span<const Value> values,
                             Expectation expectation) {
  const char* const* texts = parameters_.of(values);
  PQenterPipelineMode(connection_);
  sent(PQsendQueryPrepared(connection_, name.c_str(), static_cast<int>(values.size()), texts, nullptr,
                           nullptr, 0),
       expectation);
}

void Pipeline::send_binary(const std::string& sql, std::span<const std::string_view> parameters,
                           Expectation expectation) {
  std::vector<const char*> starts;
  std::vector<int> lengths;
  for (const std::string_view parameter : parameters) {
    starts.push_back(parameter.data());
    lengths.push_back(static_cast<int>(parameter.size()));
  }
  const std::vector<int> binary(parameters.size(), 1);
  PQenterPipelineMode(connection_);
  sent(PQsendQueryParams(connection_, sql.c_str(), static_cast<int>(parameters.size()), nullptr,
                         starts.data(), lengths.data(), binary.data(), 0),
       expectation);
}

void Pipeline::sent(int status, Expectation expectation) {
  if (status == 0) raise_result(connection_, nullptr);
  awaited_.push_back(expectation);
  if (awaited_.size() == kMaxAwaited) finish();
}

void Pipeline::finish() {
  const std::optional<Fault> fault = collect();
  if (!fault) return;
  if (failed(fault->result)) raise_result(connection_, fault->result.get());
  expect_rows(*fault->expectation.table, fault->expectation.rows, changed_by(fault->result.get()));
}

std::optional<Pipeline::Fault> Pipeline::collect() {
  std::optional<Fault> first;
  if (awaited_.empty()) return first;
  PQpipelineSync(connection_);
  for (const Expectation& expectation : awaited_) {
    Result result = last_word(connection_);
    const bool wrong = failed(result) || (expectation.table && changed_by(result.get()) != expectation.rows);
    if (wrong && !first) first = Fault{std::move(result), expectation};
  }
  awaited_.clear();
  const Result sync(PQgetResult(connection_));
  if (PQexitPipelineMode(connection_) == 0 && !first) first = Fault{};
  return first;
}

}  // namespace trailkeep::target::postgres
