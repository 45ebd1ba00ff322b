#include "fixture.h"

#include "trailkeep/value/number.h"

namespace trailkeep::test {
namespace {

Arena& lasting() {
  static Arena arena;
  return arena;
}

target::RowVisitor collect_into(Texts& rows) {
  return [&rows](std::span<const std::string> names, std::span<const Value> row) {
    std::string& text = rows.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) {
      text +=
          fmt::format("{}{}={}", i == 0 ? "" : "|", names[i], row[i].is_null() ? "NULL" : to_text(row[i]));
    }
    return true;
  };
}

}  // namespace

Value txt(std::string_view text) { return Value::text(lasting().copy(text)); }
Value num(std::string_view digits) { return parse_number(digits, lasting()).value(); }
Value when(std::string_view time) { return Value::date_time(parse_date_time(time).value()); }

Writes& Writes::insert(const TableSchema& table, Row values) {
  rows_.push_back({&table, Kind::Insert, values_.emplace_back(std::move(values)).data()});
  return *this;
}

Writes& Writes::update(const TableSchema& table, const RowKey& key, Row key_values, Row values) {
  remove(table, key, std::move(key_values));
  rows_.back().kind = Kind::Update;
  rows_.back().values = values_.emplace_back(std::move(values)).data();
  return *this;
}

Writes& Writes::remove(const TableSchema& table, const RowKey& key, Row key_values) {
  rows_.push_back({&table, Kind::Delete, nullptr, &key, values_.emplace_back(std::move(key_values)).data()});
  return *this;
}

Writes& Writes::truncate(const TableSchema& table) {
  rows_.push_back({&table, Kind::Truncate});
  return *this;
}

Failure failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const RowError& error) {
    return {exit_code_of(error.category()), error.cause(), error.what()};
  } catch (const Error& error) {
    return {exit_code_of(error.category()), std::nullopt, error.what()};
  }
  return {};
}

Variable::Variable(const char* name, const std::string& value) : name_(name) {
  if (const char* earlier = std::getenv(name)) earlier_ = earlier;
  setenv(name, value.c_str(), 1);
}

Variable::~Variable() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }

void TargetTest::reconnect(target::Login login) {
  if (login.url.empty()) login.url = db_.url();
  target_ = target::connect(login);
}

const TableSchema& TargetTest::described(const std::string& name) {
  const TableSchema* table = target_->describe({"", name});
  if (table == nullptr) throw std::runtime_error("no table " + name);
  return *table;
}

const TableSchema& TargetTest::given(const std::string& ddl) {
  db_.exec(ddl);
  return described("t");
}

const TableSchema& TargetTest::create(const TableSchema& wanted) {
  target_->run_ddl(target_->create_table_sql(wanted));
  const TableSchema* table = target_->describe(wanted.name);
  if (table == nullptr) throw std::runtime_error("no table " + wanted.name.text());
  return *table;
}

void TargetTest::send(const Writes& writes, Path path) {
  if (path == Path::InOrder) return target_->write_in_order(writes.rows());
  if (path == Path::AsSet) return target_->write_set(writes.rows());
  for (const RowWrite& row : writes.rows()) {
    if (!target_->write(row)) throw RowError(Cause::MissingRow, "not found");
  }
}

void TargetTest::commit(const Writes& writes, Path path) {
  target_->begin();
  send(writes, path);
  target_->commit();
}

Failure TargetTest::attempt(const Writes& writes, Path path) {
  Failure failure = failure_of([&] { commit(writes, path); });
  if (failure.code == ExitCode::Temporary) {
    reconnect({});
  } else if (failure.code != ExitCode::Ok) {
    target_->rollback();
  }
  return failure;
}

std::vector<Row> TargetTest::find(const TableSchema& table, const ColumnList& key, const Row& key_values) {
  std::vector<Row> rows;
  target_->find_rows(table, key, key_values, [&](auto /*names*/, std::span<const Value> row) {
    rows.emplace_back();
    for (const Value& value : row) rows.back().push_back(value.kept_in(lasting()));
    return true;
  });
  return rows;
}

Texts TargetTest::select(std::string_view sql, const Row& parameters) {
  Texts rows;
  target_->run(sql, parameters, collect_into(rows));
  return rows;
}

Texts TargetTest::call(const TableName& routine, const Texts& names, const Row& parameters) {
  Texts rows;
  target_->call(routine, names, parameters, collect_into(rows));
  return rows;
}

INSTANTIATE_TEST_SUITE_P(, EveryTarget, testing::ValuesIn(kEngines), testing::PrintToStringParamName());

}  // namespace trailkeep::test
