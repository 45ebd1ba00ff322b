// Queries that come again and again: of the catalog, and the user's own. Planning would be most of their cost.

#include "postgres/postgres_target.h"

namespace trailkeep::target::postgres {
namespace {

// Each costs the server a plan.
constexpr size_t kMostPreparedQueries = 512;

// One plan is to serve however the catalog grows.
constexpr const char* kPlanOnce = R"(
  SELECT pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', true),
    pg_catalog.set_config('enable_seqscan', 'off', true))";

}  // namespace

// The settings end with the pipeline's own transaction, or with a savepoint in ours.
Result PostgresTarget::ask_aside(const std::function<void()>& send_question) {
  pipeline_.finish();
  const bool is_in_transaction = PQtransactionStatus(connection_) != PQTRANS_IDLE;
  if (is_in_transaction) pipeline_.send_control("SAVEPOINT trailkeep_aside");
  pipeline_.send_control(kPlanOnce);
  send_question();
  if (is_in_transaction) {
    pipeline_.send_control("ROLLBACK TO trailkeep_aside");
    pipeline_.send_control("RELEASE trailkeep_aside");
  }
  return pipeline_.finish();
}

Result PostgresTarget::ask_catalog(std::string_view sql, std::initializer_list<std::string_view> parameters) {
  std::vector<Value> values;
  for (const std::string_view parameter : parameters) values.push_back(Value::text(parameter));
  const std::string text = Sql::parse(sql, dialect()).text(true);
  const auto known = prepared_queries_.find(text);
  std::string name = known == prepared_queries_.end() ? new_statement_name() : known->second;
  Result result = ask_aside([&] {
    pipeline_.send_control("SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true)");
    if (known == prepared_queries_.end()) pipeline_.send_prepare(name, text);
    pipeline_.send_prepared(name, values, {});
  });
  prepared_queries_.emplace(text, std::move(name));
  return result;
}

void PostgresTarget::send_query(const std::string& sql, std::span<const Value> values) {
  pipeline_.finish();
  auto known = prepared_queries_.find(sql);
  if (known == prepared_queries_.end() && runs_user_sql() && prepared_queries_.size() < kMostPreparedQueries &&
      PQtransactionStatus(connection_) == PQTRANS_INTRANS) {
    std::string name = new_statement_name();
    pipeline_.send_prepare(name, sql);
    pipeline_.finish();
    known = prepared_queries_.emplace(sql, std::move(name)).first;
  }
  TextParameters parameters;
  const auto count = static_cast<int>(values.size());
  const int status =
      known == prepared_queries_.end()
          ? PQsendQueryParams(connection_, sql.c_str(), count, nullptr, parameters.of(values), nullptr, nullptr, 0)
          : PQsendQueryPrepared(connection_, known->second.c_str(), count, parameters.of(values), nullptr, nullptr, 0);
  if (status == 0) raise_result(connection_, nullptr);
}

}  // namespace trailkeep::target::postgres
