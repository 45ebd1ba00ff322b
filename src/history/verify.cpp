#include "trailkeep/history/verify.h"

#include <algorithm>
#include <map>
#include <set>

#include "pruning_heads.h"
#include "span.h"
#include "sql_text.h"
#include "table_traits.h"
#include "trailkeep/base/clock.h"
#include "trailkeep/base/error.h"

namespace trailkeep::history {
namespace {

// A connection streams one result at a time, so the chain is read in pages, each followed by its rows.
constexpr size_t kEntriesPerPage = 4096;

std::string range_text(uint64_t first, uint64_t last) {
  return first == last ? fmt::format("_seq {}", first) : fmt::format("_seq {} to {}", first, last);
}

std::string rows_text(uint64_t count) {
  return count == 1 ? "1 row was" : fmt::format("{} rows were", count);
}

// Checks one table against the entries that name it, as they come.
class TableCheck {
 public:
  TableCheck(target::Target& target, const HistoryTable& table, Verification& result)
      : target_(target),
        table_(table),
        name_(table.name.text()),
        result_(result),
        resealed_seq_(table.pruning ? table.pruning->resealed_seq : 0),
        rows_{resealed_seq_ + 1},
        is_readable_(table.schema != nullptr && !table.definitions.empty()) {
    if (table.schema == nullptr && !table.definitions.empty()) fault("the table has been dropped");
    if (!table.has_damaged_definition && !has_its_own_source(table))
      fault("history_tables names another source for it than its definition does");
  }

  void take(const Entry& entry) {
    if (entry.kind == kDefinitionEntry) return check_definition(entry);
    if (entry.kind == kPruningEntry) last_pruning_ = entry;
    if (entry.kind == kBaselineEntry) last_baseline_ = entry.number;
    if (entry.kind == kRowsEntry) check_cut(entry);
    if (entry.kind == kRowsEntry && entry.last_seq > resealed_seq_) rows_.entries.push_back(entry);
    if (entry.kind == kBaselineEntry && table_.pruning && entry.number >= table_.pruning->first_entry)
      baseline_.entries.push_back(entry);
  }

  void check_rows_so_far() {
    for (Stretch* stretch : {&baseline_, &rows_}) {
      try {
        if (is_readable_ && !stretch->entries.empty()) check(*stretch);
      } catch (const Error& error) {
        if (error.code() != ExitCode::Data) throw;
        result_.faults.add(error.what());
        is_readable_ = false;
      }
      stretch->entries.clear();
    }
  }

  void finish() {
    for (const Definition& definition : table_.definitions) {
      if (!sealed_definitions_.contains(definition.version))
        fault(fmt::format("no seal matches version {} of its definition", definition.version));
    }
    const std::optional<Entry> recorded =
        table_.pruning ? std::optional(pruning_entry(name_, *table_.pruning)) : std::nullopt;
    const auto essence = [](const std::optional<Entry>& entry) {
      return entry ? entry->detail + entry->digest : "";
    };
    if (essence(recorded) != essence(last_pruning_)) fault("the record of its pruning differs from its seal");
    if (last_baseline_ > (last_pruning_ ? last_pruning_->number : 0))
      fault(fmt::format("seal {} is a baseline of no pruning", last_baseline_));
    if (table_.pruning && !has_found_cut_) fault("its pruning ends at no sealed row");
    if (table_.schema == nullptr || (!is_readable_ && !table_.definitions.empty())) return;
    for (const std::string& condition :
         {fmt::format("_seq < 1 OR _seq IS NULL"),
          fmt::format("_seq BETWEEN {} AND {}", baseline_.next_seq, resealed_seq_),
          fmt::format("_seq BETWEEN {} AND {}", rows_.next_seq, table_.horizon.value_or(kEndOfHistory))}) {
      const OwnedRow found =
          std::move(select_rows(target_, fmt::format("SELECT count(*), min(_seq), max(_seq) FROM {} WHERE {}",
                                                     target_.quote(table_.name), condition))[0]);
      if (const uint64_t count = target::count_in(found[0]); count > 0)
        unsealed(count, to_text(found[1]), to_text(found[2]));
    }
  }

 private:
  // Entries that wait to be checked. Every row before `next_seq` has been.
  struct Stretch {
    uint64_t next_seq = 1;
    std::vector<Entry> entries;
  };

  void fault(std::string_view what) { result_.faults.add(fmt::format("{}: {}", name_, what)); }

  void unsealed(uint64_t count, const std::string& first, const std::string& last) {
    fault(fmt::format("_seq {}{}: {} added that no seal covers", first, first == last ? "" : " to " + last,
                      rows_text(count)));
  }

  // A pruning seals anew the rest of the one seal that it cuts, and no more.
  void check_cut(const Entry& entry) {
    if (has_found_cut_ || !table_.pruning || entry.last_seq < table_.pruning->last_seq) return;
    has_found_cut_ = true;
    if (entry.first_seq > table_.pruning->last_seq || entry.last_seq != resealed_seq_)
      fault("its pruning seals rows anew that it had no need to");
  }

  void check_definition(const Entry& entry) {
    for (const Definition& stored : table_.definitions) {
      const Entry expected = definition_entry(name_, stored.version, stored.first_seq, stored.text);
      if (expected.detail != entry.detail) continue;
      sealed_definitions_.insert(stored.version);
      if (expected.digest != entry.digest || expected.first_seq != entry.first_seq)
        fault(fmt::format("{} of its definition was edited (seal {})", entry.detail, entry.number));
      return;
    }
    fault(fmt::format("{} of its definition was deleted (seal {})", entry.detail, entry.number));
  }

  void check(Stretch& stretch) {
    Span inside;
    Span between(false);
    auto entry = stretch.entries.begin();
    const auto close_entry = [&] {
      if (between.row_count() > 0) {
        const Entry stray = between.close("", "");
        unsealed(stray.row_count, std::to_string(stray.first_seq), std::to_string(stray.last_seq));
      }
      compare(*entry++, inside.close("", ""));
    };
    const uint64_t last_seq = std::min(stretch.entries.back().last_seq, kEndOfHistory);
    RecordReader(target_, table_).visit(stretch.next_seq, last_seq, [&](const Record& record, const auto&) {
      while (entry + 1 != stretch.entries.end() && record.seq > entry->last_seq) close_entry();
      (record.seq < entry->first_seq ? between : inside).add(record);
    });
    while (entry != stretch.entries.end()) close_entry();
    stretch.next_seq = std::max(stretch.next_seq, last_seq + 1);
  }

  void compare(const Entry& sealed, const Entry& found) {
    (sealed.digest.empty() ? result_.counted_rows : result_.sealed_rows) += found.row_count;
    std::string what;
    if (found.row_count < sealed.row_count) {
      what = rows_text(sealed.row_count - found.row_count) + " deleted";
    } else if (found.row_count > sealed.row_count) {
      what = rows_text(found.row_count - sealed.row_count) + " added";
    } else if (!sealed.digest.empty() && sealed.digest != found.digest) {
      what = "a row was edited";
    } else {
      return;
    }
    fault(fmt::format("{}: {} (seal {}{}{})", range_text(sealed.first_seq, sealed.last_seq), what,
                      sealed.number, sealed.detail.empty() ? "" : ", ", sealed.detail));
  }

  target::Target& target_;
  const HistoryTable& table_;
  std::string name_;
  Verification& result_;
  uint64_t resealed_seq_;
  Stretch baseline_;
  Stretch rows_;
  bool is_readable_;
  bool has_found_cut_ = false;
  std::set<uint64_t> sealed_definitions_;
  std::optional<Entry> last_pruning_;
  uint64_t last_baseline_ = 0;
};

class ChainCheck {
 public:
  ChainCheck(Snapshot& snapshot, const Evidence& evidence)
      : target_(snapshot.target),
        evidence_(evidence),
        chain_(snapshot.target, snapshot.group, evidence.key),
        witnesses_(evidence.witnesses),
        pruning_heads_(read_pruning_heads(evidence.group, evidence.files)) {
    for (const HistoryTable& table : snapshot.tables)
      tables_.try_emplace(table.name.text(), snapshot.target, table, result_);
  }

  Verification run() {
    if (!is_legible()) return std::move(result_);
    for (std::vector<Entry> page; !(page = chain_.read(result_.head.number + 1, kEntriesPerPage)).empty();) {
      for (const Entry& entry : page) {
        check_link(entry);
        route(entry);
        meet_kept_heads();
      }
      for (auto& [name, table] : tables_) table.check_rows_so_far();
    }
    for (auto& [name, table] : tables_) table.finish();
    for (const Witness& witness : witnesses_) {
      result_.faults.add(fmt::format("{} has seal {}, which {}", witness.origin, witness.head.number,
                                     witness.head.number > result_.head.number
                                         ? fmt::format("is gone: the chain ends at {}", result_.head.number)
                                         : "is not the chain's: the chain was made anew"));
    }
    check_unkeyed_pruning();
    if (chain_.has_key() && result_.head.number > 0 && result_.first_keyed == 0) {
      result_.faults.add(
          "the seals are not keyed: the chain was made anew, or the key is new and awaits `trailkeep digest "
          "PARAMS --adopt-key`");
    }
    return std::move(result_);
  }

 private:
  // Finds what reading a seal would refuse or smooth over.
  bool is_legible() {
    const TableName seals = target_.own_table("history_seals");
    if (target_.describe(seals) == nullptr) return true;
    const bool has_times_as_text = target_.dialect() == target::Dialect::Sqlite;
    const std::vector<OwnedRow> odd = select_rows(
        target_,
        fmt::format("SELECT number FROM {} WHERE group_name = ? AND (coalesce(format, 0) <> {} OR "
                    "coalesce(keyed, 2) NOT IN (0, 1){}) ORDER BY number LIMIT {}",
                    target_.quote(seals), kChainFormat,
                    has_times_as_text ? " OR substr(latest_time, 27) <> '+00:00'" : "", Faults::kMostKept),
        std::array{Value::text(evidence_.group.name)});
    for (const OwnedRow& row : odd)
      result_.faults.add(fmt::format("seal {} was edited, or is from a later trailkeep", to_text(row[0])));
    return odd.empty();
  }

  void check_link(Entry entry) {
    const bool lacks_key = entry.is_keyed && !chain_.has_key();
    if (lacks_key) entry.is_keyed = false;
    const bool fits = chain_.link_of(entry, result_.head.link) == entry.link;
    if (lacks_key && !fits) {
      fail(ExitCode::Config,
           "the seals are keyed from number {} on; give the key as seal_key_file or as the credential "
           "seal_key",
           entry.number);
    }
    if (entry.number != result_.head.number + 1) {
      result_.faults.add(
          fmt::format("seals {} to {} were deleted", result_.head.number + 1, entry.number - 1));
    } else if (lacks_key || !fits) {
      result_.faults.add(fmt::format("seal {} was edited{} ({} {})", entry.number,
                                     entry.is_keyed ? ", or made with another key" : "", entry.kind,
                                     entry.table));
    } else if (is_keyed_ && !entry.is_keyed) {
      result_.faults.add(fmt::format("seal {} is not keyed, though the one before it is", entry.number));
    }
    is_keyed_ = entry.is_keyed;
    if (is_keyed_ && result_.first_keyed == 0) result_.first_keyed = entry.number;
    result_.head = {entry.number, entry.link};
  }

  void meet_kept_heads() {
    if (std::erase_if(witnesses_, [&](const Witness& witness) { return witness.head == result_.head; }) > 0)
      witnessed_seq_ = result_.last_seq;
  }

  // A pruning puts new seals in the place of old ones, so no head from before it says anything of them.
  void check_unkeyed_pruning() {
    const Head& pruning = result_.last_pruning;
    if (evidence_.latest_digest > 0) {
      if (evidence_.latest_digest >= unkeyed_pruning_) return;
      result_.faults.add(
          fmt::format("seal {} is a pruning that is later than each --digest; add the head that `trailkeep "
                      "prune` printed",
                      unkeyed_pruning_));
    } else if (unkeyed_pruning_ > 0 && result_.first_keyed == 0 &&
               !(evidence_.witnesses.empty() && pruning_heads_.empty()) &&
               std::ranges::count(pruning_heads_, pruning) == 0) {
      result_.faults.add(fmt::format(
          "seal {} is a pruning that {} does not know; if it was done on another host, give the head that "
          "`trailkeep prune` printed as --digest",
          pruning.number, pruning_heads_path(evidence_.group)));
    }
  }

  void route(const Entry& entry) {
    if ((entry.kind == kRowsEntry || entry.kind == kDefinitionEntry) && entry.first_seq <= witnessed_seq_) {
      result_.faults.add(fmt::format("{}: seal {} reaches back to _seq {}, which is under a kept head",
                                     entry.table, entry.number, entry.first_seq));
    }
    if (entry.kind == kPruningEntry) result_.last_pruning = result_.head;
    if (entry.kind == kPruningEntry && !entry.is_keyed) unkeyed_pruning_ = entry.number;
    if (entry.kind == kRowsEntry) result_.last_seq = std::max(result_.last_seq, entry.last_seq);
    if (entry.kind != kRowsEntry && entry.kind != kBaselineEntry && entry.kind != kDefinitionEntry)
      result_.events.push_back(entry);
    if (entry.table.empty()) return;
    if (const auto table = tables_.find(entry.table); table != tables_.end())
      return table->second.take(entry);
    if (forgotten_.insert(entry.table).second)
      result_.faults.add(
          fmt::format("{}: the table has seals, but every other record of it is gone", entry.table));
  }

  target::Target& target_;
  const Evidence& evidence_;
  Chain chain_;
  std::vector<Witness> witnesses_;  // that the chain has not borne out yet
  std::vector<Head> pruning_heads_;
  Verification result_;
  std::map<std::string, TableCheck> tables_;
  std::set<std::string> forgotten_;
  bool is_keyed_ = false;
  uint64_t witnessed_seq_ = 0;
  uint64_t unkeyed_pruning_ = 0;  // the number of the last
};

}  // namespace

Evidence::Evidence(const params::GroupSpec& its_group, FileSystem& its_files,
                   std::span<const std::string> digests)
    : group(its_group),
      files(its_files),
      key(seal_key_of(group, files)),
      witnesses(read_witnesses(group, files)) {
  for (const std::string& text : digests) {
    const std::optional<Head> head = Head::parse(text);
    if (!head)
      fail(ExitCode::Usage, "{} is not what `trailkeep digest` prints: a number, a colon and 64 digits",
           text);
    witnesses.push_back({*head, "--digest"});
    latest_digest = std::max(latest_digest, head->number);
  }
}

Verification verify(Snapshot& snapshot, const Evidence& evidence) {
  return ChainCheck(snapshot, evidence).run();
}

Head adopt_key(target::Target& target, const std::string& group, const std::string& key, Head head) {
  Chain chain(target, group, key);
  chain.create_if_missing();
  Arena arena;
  target.begin();
  try {
    target.write(
        chain.extend(head, {.kind = "key", .latest_time = real_clock().now(), .detail = "adopted"}, arena));
  } catch (const RowError& error) {
    if (error.cause() != RowError::Cause::Duplicate) throw;
    fail(ExitCode::Temporary, "the seals have grown since they were verified; stop group {} first", group);
  }
  target.commit();
  return head;
}

}  // namespace trailkeep::history
