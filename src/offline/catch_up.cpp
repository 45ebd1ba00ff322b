#include "trailkeep/offline/catch_up.h"

#include <algorithm>

#include "offline_context.h"
#include "trailkeep/apply/ddl_reach.h"
#include "trailkeep/apply/exceptions.h"
#include "trailkeep/apply/repeats.h"
#include "trailkeep/apply/rows/row_output.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/mapping/matching.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::offline {
namespace {

class CatchingUp {
 public:
  CatchingUp(const params::ReplicatSpec& group, const apply::Services& services,
             std::unique_ptr<target::Target> writer, const apply::InstantiationRequest& request)
      : group_(group),
        clock_(services.clock),
        csn_(request.csn),
        reader_(services.files, apply::reader_options_for(group, services.files)),
        is_trail_purged_(trail::oldest_seqno(services.files, group.trail) > 0),
        context_(group, services, std::move(writer), &reader_),
        target_(*context_.target),
        instantiations_(target_),
        entries_(instantiations_.prepare(group, services, request)),
        audit_(target_, group.name, clock_),
        checkpoints_(target_, group.name),
        exceptions_(target_, group.name),
        sender_(target_),
        output_(group, sender_) {}

  CatchUp run(const std::function<void(const std::string&)>& confirm_repeat) {
    if (instantiations_.repeats_catch_up(group_)) {
      confirm_repeat(
          fmt::format("Group {} has caught up from CSN {} before. Unless the table has been loaded again "
                      "since, its changes are applied twice.",
                      group_.name, csn_.text()));
    }
    const std::vector<Error> conflicts = context_.maps.conflicts();
    if (!conflicts.empty()) throw Error(conflicts.front());
    target_.set_up_session(group_.startup_sql);
    context_.review.stored().create_if_missing();
    end_ = checkpoints_.read().value_or(apply::Checkpoint()).cursor.value_or(trail::Cursor()).position;
    const std::vector<uint64_t> superseded = open_exceptions();
    // A batch does not say which change it failed for, and cannot defer a key update.
    for (const bool singly : {false, true}) {
      try {
        apply_trail(singly);
        sender_.commit_and_wait({[&] { finish(superseded); }, [] {}});
        break;
      } catch (const apply::BatchFailure& failure) {
        if (singly) throw RowError(failure.error);
        sender_.rollback();
      }
    }
    return {entries_, changes_, awaited_};
  }

 private:
  bool is_loaded(const std::string& source, const TableName& table) const {
    const std::vector<std::string> parts = trail::name_parts({source});
    const auto names_it = [&](const apply::Instantiation& entry) {
      return entry.source.matches(parts) &&
             equal_ignoring_case(target_.qualify(entry.target.target_for(parts)).text(),
                                 target_.qualify(table).text());
    };
    return std::ranges::any_of(entries_, names_it) && instantiations_.find(parts, table) == csn_;
  }

  bool is_loaded(const apply::Route& route) {
    const auto [entry, is_new] = loaded_.try_emplace(&route);
    if (is_new)
      entry->second =
          !route.main.map->managed_history && is_loaded(route.main.source->name, route.main.target);
    return entry->second;
  }

  std::vector<uint64_t> open_exceptions() {
    std::vector<uint64_t> ids;
    exceptions_.visit(0, std::nullopt, [&](const apply::Exception& exception) {
      const auto is_history = [&](const mapping::Match& match) {
        return match.map->managed_history && target_.qualify(match.target) == exception.target;
      };
      if (!exception.closed_at && !exception.csn.empty() && Csn(exception.csn) > csn_ &&
          is_loaded(exception.source, exception.target) &&
          std::ranges::none_of(mapping::matching_maps(group_, trail::name_parts({exception.source})),
                               is_history))
        ids.push_back(exception.id);
      return true;
    });
    return ids;
  }

  void apply_trail(bool singly) {
    changes_ = 0;
    output_.rolled_back_to({});
    reader_.seek(std::nullopt);
    apply::Checkpoint passed;
    for (bool is_first = true; passed.cursor.value_or(trail::Cursor()).position < end_; is_first = false) {
      const trail::Transaction* transaction = reader_.next_transaction();
      if (transaction == nullptr) refuse("the trail ends before the checkpoint");
      if (transaction->begin >= end_) break;
      if (is_first && is_trail_purged_ && (!transaction->csn || *transaction->csn > csn_))
        refuse("the trail's oldest file begins after that CSN");
      const apply::Disposition disposition = apply::check_duplicate(passed, *transaction);
      if (disposition == apply::Disposition::New && (!transaction->csn || *transaction->csn > csn_))
        apply(*transaction, singly);
      apply::advance(passed, *transaction, disposition);
    }
  }

  void apply(const trail::Transaction& transaction, bool singly) {
    while (const trail::Change* change = reader_.next_change()) {
      sender_.start_change(change->record.position);
      if (change->ddl != nullptr) {
        refuse_if_reached_by(*change->ddl);
        continue;
      }
      if (change->table == nullptr) refuse("a record since then cannot be read");
      for (apply::Route& route : context_.router.routes_of(*change->table)) {
        if (is_loaded(route)) apply(route, {*change, transaction}, singly);
      }
      if (sender_.gathered_bytes() >= kBatchBytes) sender_.send();
    }
    if (!output_.take_deferred().empty()) refuse("an update gives a row a key that another has");
  }

  void apply(apply::Route& route, const mapping::Plan::Input& input, bool singly) {
    const trail::Change& change = input.change;
    if (!input.transaction.csn) refuse("a change to it has no CSN");
    if (change.is_mark()) refuse("the trail has a newer snapshot of it, or a gap");
    if (change.kind == trail::Change::Kind::Unsupported) refuse(change.problem);
    if (!route.main.bound.plan) {
      sender_.drained();
      route.instantiation = csn_;
      context_.bind(route);
    }
    try {
      mapping::Counts counts;
      if (output_.run(route.main, input, {.singly = singly}, counts) != mapping::applied(change.kind)) return;
    } catch (const RowError& error) {
      const Position position = change.record.position;
      refuse(fmt::format("the {} on {} at {}, RBA {} fails: {}; is the table as it was at that CSN?",
                         trail::operation_name(change.record.io_type), change.table->name,
                         reader_.path_of(position.seqno), position.rba, error.what()));
    }
    if (route.is_emptied_by(change)) {
      sender_.drained();
      context_.review.check_emptied(route.key(), *route.main.map, apply::BindingReview::Emptying::Truncate);
    }
    if (++changes_ % kChangesPerReport == 0)
      log::info("{} changes so far, up to CSN {}", changes_, input.transaction.csn->text());
  }

  void refuse_if_reached_by(const trail::Ddl& ddl) {
    for (const apply::DdlReach& reach : apply::reach_of(ddl, group_, known_sources_, sender_.drained())) {
      if (reach.effect.changes_rows() && !reach.map->managed_history && is_loaded(reach.source, reach.target))
        refuse(fmt::format("since then, {}", reach.effect.cause));
    }
  }

  void finish(const std::vector<uint64_t>& superseded) {
    awaited_ = instantiations_.store_catch_up(group_, audit_);
    for (const uint64_t id : superseded) exceptions_.close(id, apply::kClosedByAlter, clock_.now());
    audit_.record("catch up", fmt::format("changes after CSN {}: {}", csn_.text(), changes_));
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(errors::kCatchUpFailed,
         "cannot catch up from CSN {}: {}\n  nothing was changed; with the group stopped, load the table "
         "from a new export, and give that one's CSN",
         csn_.text(), cause);
  }

  static constexpr size_t kBatchBytes = size_t{16} << 20;
  static constexpr uint64_t kChangesPerReport = 1'000'000;

  const params::ReplicatSpec& group_;
  const Clock& clock_;
  Csn csn_;
  trail::Reader reader_;
  bool is_trail_purged_;
  OfflineContext context_;
  target::Target& target_;
  apply::Instantiations instantiations_;
  std::vector<apply::Instantiation> entries_;
  apply::KnownSources known_sources_ = apply::KnownSources::read(target_, group_);
  apply::AuditTable audit_;
  apply::CheckpointTable checkpoints_;
  apply::ExceptionTable exceptions_;
  std::unordered_map<const apply::Route*, bool> loaded_;
  Position end_;
  uint64_t changes_ = 0;
  std::set<std::string> awaited_;
  apply::Sender sender_;
  apply::RowOutput output_;
};

}  // namespace

CatchUp catch_up(const params::ReplicatSpec& group, const apply::Services& services,
                 std::unique_ptr<target::Target> writer, const apply::InstantiationRequest& request,
                 const std::function<void(const std::string&)>& confirm_repeat) {
  if (!request.only_target && apply::replica_among_several(group, request.source))
    fail(errors::kUsage, "{} goes to several tables; name the one that was loaded with --only-target",
         request.source.text());
  return CatchingUp(group, services, std::move(writer), request).run(confirm_repeat);
}

}  // namespace trailkeep::offline
