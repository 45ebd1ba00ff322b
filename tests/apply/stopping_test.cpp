#include <stop_token>

#include "apply/forwarding_target.h"
#include "apply/in_process.h"
#include "trailkeep/base/forwarding_files.h"

namespace trailkeep::test {
namespace {

// Refuses each commit of rows, as a deferred constraint would.
class RefusingTarget final : public ForwardingTarget {
 public:
  RefusingTarget(std::unique_ptr<Target> wrapped, bool& has_refused)
      : ForwardingTarget(std::move(wrapped)), has_refused_(has_refused) {}

  void write_together(const std::function<void()>& work) override {
    has_rows_ = true;
    real().write_together(work);
  }
  void commit() override {
    if (!has_rows_) return real().commit();
    has_refused_ = true;
    throw RowError(RowError::Cause::Rejected, "a deferred constraint");
  }

 private:
  bool has_rows_ = false;
  bool& has_refused_;
};

class WatchedFiles final : public ForwardingFiles {
 public:
  explicit WatchedFiles(std::function<void()> on_list) : on_list_(std::move(on_list)) {}

  std::optional<std::vector<std::string>> list(const std::string& folder) override {
    on_list_();
    return ForwardingFiles::list(folder);
  }

 private:
  std::function<void()> on_list_;
};

TEST(Stopping, WhileTheTrailIsReadAgainAfterAFailureIsACleanEnd) {
  Fixture fixture(Engine::Sqlite);
  fixture.db.exec("create table t (id int)");
  fixture.yaml("maps:\n  - {source: SHOP.T, target: t}\n");
  const trail::TableDef t = keyed_table("SHOP.T", {});
  fixture.commit(1, {insert(t, {1})});

  std::stop_source stop;
  bool has_refused = false;
  WatchedFiles files([&] {
    if (has_refused) stop.request_stop();
  });
  const params::ReplicatSpec group = load_group(fixture);
  const auto connect = [&](const target::Login& login) {
    return std::make_unique<RefusingTarget>(target::connect(login), has_refused);
  };
  apply::Applier applier(group, {.files = files, .connect = connect}, {.stop = stop.get_token()});
  EXPECT_EQ(apply_all(applier), "");
  EXPECT_TRUE(stop.stop_requested());
  EXPECT_EQ(fixture.rows("select * from t"), Lines{});
}

}  // namespace
}  // namespace trailkeep::test
