#pragma once

#include <functional>

#include "apply/forwarding_target.h"
#include "simulation/life.h"

namespace trailkeep::test {

class UnreliableTarget;

// What the connections to one database share.
struct TargetHost {
  std::function<void()> after_commit;
  // As behind a pooler that does not keep sessions, the group's lock may keep nobody out.
  bool honours_locks = true;
  size_t crashes = 0;
  UnreliableTarget* in_transaction = nullptr;
  const UnreliableTarget* lock_holder = nullptr;

  // Ends every connection.
  void crash();
};

// A real target, reached by one process over a connection that can fail at any call.
class UnreliableTarget final : public ForwardingTarget {
 public:
  UnreliableTarget(std::shared_ptr<Target> wrapped, TargetHost& host, Life& life)
      : ForwardingTarget(std::move(wrapped)), host_(host), life_(life), crashes_at_start_(host.crashes) {}
  ~UnreliableTarget() override { end_session(); }

  bool try_lock(std::string_view name) override;
  void begin() override;
  void commit() override;
  void rollback() override;
  void run_ddl(std::span<const std::string> statements) override { reach_to_write().run_ddl(statements); }
  bool write(const RowWrite& row) override { return reach_to_write().write(row); }
  void write_in_order(std::span<const RowWrite> rows) override { reach_to_write().write_in_order(rows); }
  void write_set(std::span<const RowWrite> rows) override { reach_to_write().write_set(rows); }
  uint64_t run(std::string_view sql, std::span<const Value> parameters,
               const target::RowVisitor& visit) override;

  // As the server does when the connection ends.
  void end_session();

 private:
  Target& reach() override;
  Target& reach_to_write();
  void leave_transaction();
  [[noreturn]] void break_off(const char* why);

  TargetHost& host_;
  Life& life_;
  size_t crashes_at_start_;
  bool is_broken_ = false;
};

}  // namespace trailkeep::test
