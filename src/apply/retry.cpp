#include "trailkeep/apply/retry.h"

#include <algorithm>
#include <deque>

#include "row_output.h"
#include "trailkeep/base/text.h"
#include "workbench.h"

namespace trailkeep::apply {
namespace {

// A file system whose every file holds the same bytes.
class ExcerptFiles final : public FileSystem {
 public:
  explicit ExcerptFiles(std::string_view bytes) : bytes_(bytes) {}

  std::optional<std::vector<std::string>> list(const std::string& /*folder*/) override { return {{kName}}; }
  std::unique_ptr<ReadableFile> open_read(const std::string& path) override {
    return path == kName ? std::make_unique<File>(bytes_) : nullptr;
  }
  std::unique_ptr<AppendableFile> open_append(const std::string& path) override { refuse(path); }
  void replace_durably(const std::string& path, std::string_view /*content*/) override { refuse(path); }
  void make_folders(const std::string& path) override { refuse(path); }

  static constexpr const char* kName = "excerpt";

 private:
  struct File final : ReadableFile {
    explicit File(std::string_view its_bytes) : bytes(its_bytes) {}
    size_t read_at(uint64_t offset, std::span<char> into) override {
      return offset < bytes.size() ? bytes.copy(into.data(), into.size(), offset) : 0;
    }
    uint64_t size() override { return bytes.size(); }
    bool still_at_path() override { return true; }
    std::string_view bytes;
  };

  [[noreturn]] static void refuse(const std::string& path) {
    fail(ExitCode::Bug, "{} cannot be written", path);
  }

  std::string_view bytes_;
};

bool empties_table(const trail::Change& change, const params::MapSpec& map) {
  return change.kind == trail::Change::Kind::Truncate && map.get_truncates && !mapping::gathers_versions(map);
}

class Retrier {
 public:
  Retrier(const params::GroupSpec& group, const Services& services)
      : clock_(services.clock),
        bench_(group, services, login_for(group)),
        exceptions_(*bench_.target, group.name),
        sender_(*bench_.target),
        output_(group, sender_) {
    bench_.target->set_up_session(group.startup_sql);
  }

  std::optional<Exception> first_from(uint64_t id) {
    std::optional<Exception> found;
    exceptions_.visit(id, 1, [&](const Exception& exception) {
      found = exception;
      return false;
    });
    return found;
  }

  RetryResult retry(const Exception& exception, bool is_named) {
    if (exception.closed_at) return {false, "it was " + how_closed(exception)};
    RetryResult result;
    try {
      return {true, std::string(mapping::kCountNames.at(static_cast<size_t>(apply(exception, is_named))))};
    } catch (const BatchFailure& failure) {
      result.outcome = failure.error.what();
    } catch (const Error& error) {
      if (error.code() == ExitCode::Temporary) throw;
      result.outcome = error.what();
    }
    sender_.rollback();
    return result;
  }

 private:
  mapping::Count apply(const Exception& exception, bool is_named) {
    ExcerptFiles files(exception.excerpt);
    trail::Reader reader(files, {.trail = ExcerptFiles::kName});
    const trail::Transaction* transaction = reader.next_transaction();
    const trail::Change* stored = transaction != nullptr ? reader.next_change() : nullptr;
    if (stored == nullptr || stored->table == nullptr) fail(ExitCode::Data, "its stored record is damaged");
    trail::Change change = *stored;
    change.table = &kept(*stored->table);
    change.record.position = exception.position;
    if (change.before_record) change.before_record->position = exception.position;

    Route& route = route_for(exception, *change.table);
    mapping::Count outcome = mapping::Count::BeforeInstantiation;
    if (!route.predates(*transaction)) {
      if (!is_named && empties_table(change, *route.main.map)) {
        fail(ExitCode::Data,
             "it would also remove the rows that have come since; if you mean that, give --id {}",
             exception.id);
      }
      mapping::Counts counts;
      output_.rolled_back_to({});
      outcome = output_.run(route.main, {change, *transaction}, {.singly = true, .may_wait = false}, counts);
    }
    sender_.commit_and_wait({[&] { exceptions_.close(exception.id, kClosedByRetry, clock_.now()); }, [] {}});
    return outcome;
  }

  // The router knows a definition by its address.
  const trail::TableDef& kept(const trail::TableDef& source) {
    const auto found = std::ranges::find(sources_, source);
    return found != sources_.end() ? *found : sources_.emplace_back(source);
  }

  Route& route_for(const Exception& exception, const trail::TableDef& source) {
    for (Route& route : bench_.router.routes_of(source)) {
      if (route.map_number != exception.map_number ||
          !equal_ignoring_case(route.tally->first.target, exception.target))
        continue;
      if (route.main.map->managed_history) {
        fail(ExitCode::Data,
             "managed history keeps the source's order, so a change cannot be added to it late");
      }
      if (!route.main.bound.plan) bench_.router.bind_user_table(route.main);
      return route;
    }
    fail(ExitCode::Config, "no map takes {} to {} any more", source.name, exception.target);
  }

  const Clock& clock_;
  std::deque<trail::TableDef> sources_;
  Workbench bench_;
  ExceptionTable exceptions_;
  Sender sender_;
  RowOutput output_;
};

}  // namespace

void retry_exceptions(const params::GroupSpec& group, const Services& services, const std::set<uint64_t>& ids,
                      const std::function<void(const Exception&, const RetryResult&)>& report) {
  Retrier retrier(group, services);
  for (const uint64_t id : ids) {
    const auto exception = retrier.first_from(id);
    if (!exception || exception->id != id)
      fail(ExitCode::Usage, "group {} has no exception {}", group.name, id);
    report(*exception, retrier.retry(*exception, true));
  }
  if (!ids.empty()) return;
  for (auto exception = retrier.first_from(0); exception; exception = retrier.first_from(exception->id + 1)) {
    if (!exception->closed_at) report(*exception, retrier.retry(*exception, false));
  }
}

}  // namespace trailkeep::apply
