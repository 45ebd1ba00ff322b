#include "simulation/connection_pool.h"

#include <algorithm>

#include "apply/forwarding_target.h"

namespace trailkeep::test {
namespace {

class KeptConnection final : public ForwardingTarget {
 public:
  KeptConnection(const target::Login& login, SqliteFile& database)
      : ForwardingTarget(target::connect(login)), database_(database) {}

  const TableSchema* describe(const TableName& name) override {
    const std::vector<std::string> definition =
        database_.rows("select sql from sqlite_schema where tbl_name = '" + name.name + "'");
    if (definition.empty()) return nullptr;
    const TableSchema*& known = by_definition_[definition];
    if (known == nullptr) known = real().describe(name);
    return known;
  }

 private:
  SqliteFile& database_;
  std::map<std::vector<std::string>, const TableSchema*> by_definition_;
};

}  // namespace

std::shared_ptr<target::Target> ConnectionPool::lend(const target::Login& login) {
  const auto free =
      std::ranges::find_if(connections_, [](const auto& kept) { return kept.use_count() == 1; });
  if (free != connections_.end()) return *free;
  return connections_.emplace_back(std::make_shared<KeptConnection>(login, database_));
}

}  // namespace trailkeep::test
