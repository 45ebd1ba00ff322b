#include "trailkeep/history/verify.h"

#include <algorithm>
#include <map>
#include <set>

#include "span.h"
#include "sql_text.h"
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
  }

  void take(const Entry& entry) {
    if (entry.kind == kDefinitionEntry) return check_definition(entry);
    if (entry.kind == kPruningEntry) last_pruning_ = entry;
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
    if (table_.schema == nullptr || (!is_readable_ && !table_.definitions.empty())) return;
    for (const std::string& condition :
         {fmt::format("_seq < 1 OR _seq IS NULL"),
          fmt::format("_seq BETWEEN {} AND {}", baseline_.next_seq, resealed_seq_),
          fmt::format("_seq >= {}", rows_.next_seq)}) {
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
  std::set<uint64_t> sealed_definitions_;
  std::optional<Entry> last_pruning_;
};

class ChainCheck {
 public:
  ChainCheck(Snapshot& snapshot, const std::string& key, const std::vector<Witness>& witnesses)
      : chain_(snapshot.target, snapshot.group, key), witnesses_(witnesses) {
    for (const HistoryTable& table : snapshot.tables)
      tables_.try_emplace(table.name.text(), snapshot.target, table, result_);
  }

  Verification run() {
    for (std::vector<Entry> page; !(page = chain_.read(result_.head.number + 1, kEntriesPerPage)).empty();) {
      for (const Entry& entry : page) {
        check_link(entry);
        route(entry);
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
    if (chain_.has_key() && result_.head.number > 0 && !is_keyed_)
      result_.faults.add(
          "the last seal is not keyed: the chain was made anew, or nothing is sealed with the key yet");
    return std::move(result_);
  }

 private:
  void check_link(const Entry& entry) {
    if (entry.is_keyed && !chain_.has_key()) {
      fail(ExitCode::Config,
           "the seals are keyed from number {} on; give the key as seal_key_file or as the credential "
           "seal_key",
           entry.number);
    }
    if (entry.number != result_.head.number + 1) {
      result_.faults.add(
          fmt::format("seals {} to {} were deleted", result_.head.number + 1, entry.number - 1));
    } else if (chain_.link_of(entry, result_.head.link) != entry.link) {
      result_.faults.add(fmt::format("seal {} was edited{} ({} {})", entry.number,
                                     entry.is_keyed ? ", or made with another key" : "", entry.kind,
                                     entry.table));
    }
    is_keyed_ = entry.is_keyed;
    if (is_keyed_ && result_.first_keyed == 0) result_.first_keyed = entry.number;
    result_.head = {entry.number, entry.link};
    std::erase_if(witnesses_, [&](const Witness& witness) { return witness.head == result_.head; });
  }

  void route(const Entry& entry) {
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

  Chain chain_;
  std::vector<Witness> witnesses_;  // that the chain has not borne out yet
  Verification result_;
  std::map<std::string, TableCheck> tables_;
  std::set<std::string> forgotten_;
  bool is_keyed_ = false;
};

}  // namespace

Verification verify(Snapshot& snapshot, const std::string& key, const std::vector<Witness>& witnesses) {
  return ChainCheck(snapshot, key, witnesses).run();
}

}  // namespace trailkeep::history
