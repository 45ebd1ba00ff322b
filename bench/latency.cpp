// Commits one-row transactions, a thousand a second, to a trail or to a source database, and prints the
// median and the 99th percentile of the milliseconds from each commit until a query at the target sees its
// row.

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "orders.h"

namespace {

using namespace trailkeep;
using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr auto kInterval = 1ms;
constexpr auto kPollInterval = 10us;
constexpr auto kPatience = 30s;
// They find the replica still connecting and preparing.
constexpr size_t kUncounted = 500;

class Statement {
 public:
  Statement(const char* url, const char* sql) : connection_(PQconnectdb(url), PQfinish) {
    checked(PQexec(connection_.get(), "SET enable_seqscan = off"));
    checked(PQprepare(connection_.get(), "", sql, 1, nullptr));
  }

  size_t run(size_t parameter) {
    const std::string text = std::to_string(parameter);
    const char* start = text.c_str();
    const auto result = checked(PQexecPrepared(connection_.get(), "", 1, &start, nullptr, nullptr, 0));
    return static_cast<size_t>(PQntuples(result.get()));
  }

 private:
  std::unique_ptr<PGresult, void (*)(PGresult*)> checked(PGresult* raw) {
    std::unique_ptr<PGresult, void (*)(PGresult*)> result(raw, PQclear);
    if (!result || PQresultStatus(raw) == PGRES_FATAL_ERROR)
      throw std::runtime_error(PQerrorMessage(connection_.get()));
    return result;
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
};

std::vector<double> measure(const char* target_url, size_t count, const std::function<void(size_t)>& commit) {
  Statement rows_from(target_url, "SELECT FROM orders WHERE id >= $1");
  std::vector<Steady::time_point> committed_at(count);
  std::vector<Steady::time_point> seen_at;
  std::atomic<size_t> committed = 0;
  auto watching = std::async(std::launch::async, [&] {
    while (seen_at.size() < count) {
      for (size_t known = 0; (known = committed) <= seen_at.size();) committed.wait(known);
      const size_t found = rows_from.run(seen_at.size());
      seen_at.resize(seen_at.size() + found, Steady::now());
      if (found > 0) continue;
      if (Steady::now() - committed_at[seen_at.size()] > kPatience)
        throw std::runtime_error("a row never came");
      std::this_thread::sleep_for(kPollInterval);
    }
  });
  const Steady::time_point start = Steady::now();
  for (size_t id = 0; id < count; ++id) {
    std::this_thread::sleep_until(start + id * kInterval);
    commit(id);
    committed_at[id] = Steady::now();
    ++committed;
    committed.notify_one();
  }
  watching.get();

  std::vector<double> milliseconds;
  for (size_t id = kUncounted; id < count; ++id)
    milliseconds.push_back(std::chrono::duration<double, std::milli>(seen_at[id] - committed_at[id]).count());
  std::ranges::sort(milliseconds);
  return milliseconds;
}

std::vector<double> measure_source(const char* target_url, size_t count, const char* source_url) {
  Statement insert(source_url, "INSERT INTO orders VALUES ($1, 7, 1, 9.99, 'new', 'a note', now(), now())");
  return measure(target_url, count, [&](size_t id) { insert.run(id); });
}

std::vector<double> measure_trail(const char* target_url, size_t count, const char* prefix) {
  const trail::TableDef orders = bench::orders_table();
  trail::Writer writer(real_files(), {.trail = prefix});
  return measure(target_url, count, [&](size_t id) {
    const Instant now = real_clock().now();
    const Value time = Value::date_time(to_date_time(now));
    const std::array row = {Value::integer(static_cast<int64_t>(id)),
                            Value::integer(7),
                            Value::integer(1),
                            Value::decimal({999, 2}),
                            Value::text("new"),
                            Value::text("a note"),
                            time,
                            time};
    writer.begin(std::to_string(id + 1), std::to_string(id), now);
    writer.add({.table = &orders, .after = row});
    writer.commit();
    writer.flush();
  });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4)
    throw std::runtime_error("usage: bench_latency TARGET_URL TRANSACTIONS SOURCE_URL|FOLDER/PREFIX");
  const size_t count = kUncounted + std::max<size_t>(std::stoull(argv[2]), 1);
  const bool to_source = std::string_view(argv[3]).starts_with("postgresql:");
  const std::vector<double> sorted = (to_source ? measure_source : measure_trail)(argv[1], count, argv[3]);
  fmt::print("{:.3f} {:.3f}\n", sorted[sorted.size() / 2], sorted[sorted.size() * 99 / 100]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
