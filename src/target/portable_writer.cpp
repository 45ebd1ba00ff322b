#include "portable_writer.h"

#include <algorithm>
#include <list>

namespace trailkeep::target {
namespace {

// Values bound to a statement for one execution. They are unbound even if it fails: SOCI's PostgreSQL backend
// would keep the failed row's values, and send them in place of the next row's NULLs.
class BoundValues {
 public:
  BoundValues(soci::session& session, soci::statement& statement)
      : session_(session), statement_(statement) {}
  BoundValues(const BoundValues&) = delete;
  BoundValues& operator=(const BoundValues&) = delete;
  ~BoundValues() { statement_.bind_clean_up(); }

  void operator()(const auto& value) { statement_.exchange(soci::use(value)); }
  void operator()(std::monostate /*null*/) { statement_.exchange(soci::use(no_text_, null_)); }
  void operator()(const SociValue::Blob& value) {
    soci::blob& blob = blobs_.emplace_back(session_);
    blob.append(value.bytes.data(), value.bytes.size());
    statement_.exchange(soci::use(blob));
  }

 private:
  soci::session& session_;
  soci::statement& statement_;
  std::list<soci::blob> blobs_;
  std::string no_text_;
  soci::indicator null_ = soci::i_null;
};

std::string casts_of(std::span<const SociValue> values) {
  std::string casts;
  for (const SociValue& value : values) casts.append(value.before).append(1, '?').append(value.after);
  return casts;
}

}  // namespace

SociValue SociValue::of(const Value& value) {
  if (!value.is_present()) return {};
  if (value.kind() == Value::Kind::Bytes) return {Blob{value.view()}};
  if (value.kind() == Value::Kind::Float) return {value.as_real()};
  if (value.kind() == Value::Kind::Decimal && value.as_decimal().scale == 0)
    return {static_cast<long long>(value.as_decimal().coefficient)};
  return {to_text(value)};
}

uint64_t PortableWriter::write(const Table& table, const RowWrite& row) {
  auto& entry = statements_.get(table, row);
  entry.row.gather(row, parameters_);
  return run(entry.handle, entry.row.sql, parameters_);
}

uint64_t PortableWriter::run_once(const Sql& sql, std::span<const Value> values) {
  Prepared prepared;
  return run(prepared, sql, values);
}

uint64_t PortableWriter::run(Prepared& prepared, const Sql& sql, std::span<const Value> values) {
  const std::vector<SociValue> converted = database_.to_soci(sql, values);
  if (std::string casts = casts_of(converted); !prepared.statement || casts != prepared.casts)
    prepared = {prepare(sql, converted), std::move(casts)};
  return execute(*prepared.statement, converted);
}

std::unique_ptr<soci::statement> PortableWriter::prepare(const Sql& sql, std::span<const SociValue> values) {
  std::string text = sql.piece(0);
  for (size_t i = 0; i < values.size(); ++i) {
    text.append(" ").append(values[i].before).append(":p").append(std::to_string(i));
    text.append(values[i].after).append(" ").append(sql.piece(i + 1));
  }
  auto statement = std::make_unique<soci::statement>(session_);
  try {
    statement->alloc();
    statement->prepare(text);
  } catch (const soci::soci_error& error) {
    database_.raise(error, Parameters::None);
  }
  return statement;
}

uint64_t PortableWriter::execute(soci::statement& statement, std::span<const SociValue> values) {
  BoundValues bound(session_, statement);
  try {
    for (const SociValue& value : values) std::visit(bound, value.data);
    statement.define_and_bind();
    statement.execute(true);
    // A statement that counts no rows gives -1.
    return static_cast<uint64_t>(std::max(statement.get_affected_rows(), 0LL));
  } catch (const soci::soci_error& error) {
    database_.raise(error, parameters_of(values.size()));
    throw;
  }
}

}  // namespace trailkeep::target
