// Queries that come again and again: of the catalog, and the user's own. Planning would be most of their
// cost.

#include "postgres/postgres_target.h"

namespace trailkeep::target::postgres {
namespace {

// Each costs the server a plan.
constexpr size_t kMostUserQueries = 512;
// Preparing takes a round trip.
constexpr int kUsesBeforePreparing = 4;

// One plan is to serve however the catalog grows.
constexpr const char* kPlanOnce = R"(
  SELECT pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', true),
    pg_catalog.set_config('enable_seqscan', 'off', true))";

}  // namespace

// The settings end with the pipeline's own transaction, or with a savepoint in ours.
Result PostgresTarget::ask_aside(const std::function<void()>& send_question) {
  pipeline_.finish();
  const bool is_in_transaction = PQtransactionStatus(connection_.handle()) != PQTRANS_IDLE;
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
  const std::string text = numbered(parse(sql));
  const auto known = catalog_queries_.find(text);
  std::string name;
  Result result = ask_aside([&] {
    pipeline_.send_control("SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true)");
    name = known == catalog_queries_.end() ? pipeline_.send_prepare(text) : known->second;
    pipeline_.send_prepared(name, values, {});
  });
  catalog_queries_.emplace(text, std::move(name));
  return result;
}

// A prepared query keeps the types that its parameters were first given, and would cut a value to fit a
// column that has since been widened. So it serves only while its locks keep DDL out: see
// release_user_queries().
const std::string* PostgresTarget::prepared_user_query(const std::string& sql) {
  if (!runs_user_sql() || PQtransactionStatus(connection_.handle()) != PQTRANS_INTRANS) return nullptr;
  if (user_queries_.size() == kMostUserQueries && !user_queries_.contains(sql)) return nullptr;
  UserQuery& query = user_queries_[sql];
  if (query.uses_under_lock < kUsesBeforePreparing) {
    ++query.uses_under_lock;
    query.is_current = false;
    return nullptr;
  }
  if (!query.is_current) {
    if (!query.name.empty()) pipeline_.send_control("DEALLOCATE " + std::exchange(query.name, {}));
    query.name = pipeline_.prepare(sql);
    query.is_current = true;
  }
  return &query.name;
}

void PostgresTarget::release_user_queries() {
  for (auto& [sql, query] : user_queries_) query.uses_under_lock = 0;
}

void PostgresTarget::send_query(const std::string& sql, std::span<const Value> values) {
  const std::string* name = prepared_user_query(sql);
  TextParameters parameters;
  const char* const* texts = parameters.of(values);
  const auto count = static_cast<int>(values.size());
  const int status =
      name == nullptr
          ? PQsendQueryParams(connection_.handle(), sql.c_str(), count, nullptr, texts, nullptr, nullptr, 0)
          : PQsendQueryPrepared(connection_.handle(), name->c_str(), count, texts, nullptr, nullptr, 0);
  if (status == 0) connection_.raise_lost();
}

}  // namespace trailkeep::target::postgres
