// The duplicate filter moves with the position. Forward it takes in what is passed over, so that a restarted
// writer cannot bring that back; backward it is made anew from what lies just before the new position.
#include <algorithm>

#include "past_work.h"
#include "stopped_group.h"
#include "stretch.h"
#include "trailkeep/apply/repeats.h"
#include "trailkeep/base/log.h"
#include "trailkeep/base/text.h"
#include "trailkeep/operations/repair.h"
#include "trailkeep/trail/browser.h"
#include "trailkeep/trail/listing.h"

namespace trailkeep::operations {
namespace {

using apply::Checkpoint;
using apply::Verdict;
using trail::Transaction;

// Nothing if the transaction contradicts the checkpoint.
std::optional<Verdict> verdict_on(const Checkpoint& checkpoint, const Transaction& transaction) {
  try {
    return apply::judge(checkpoint, transaction);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void forget_filter(Checkpoint& checkpoint) {
  checkpoint.csn.reset();
  checkpoint.ids_at_csn.clear();
  checkpoint.commit_time.reset();
}

void pass(Checkpoint& checkpoint, const Transaction& transaction) {
  apply::advance(checkpoint, transaction, verdict_on(checkpoint, transaction).value_or(Verdict::New));
}

class Alteration {
 public:
  Alteration(const params::GroupSpec& group, const apply::Services& services)
      : stopped_(group, services),
        reader_(stopped_.reader),
        past_(*stopped_.target, group.name),
        files_(trail::list_trail(services.files, group.trail)) {
    const std::optional<Checkpoint> stored = stopped_.checkpoints.read();
    old_ = stored ? *stored : remade_checkpoint();
    new_ = old_;
    new_.start = {};
    new_.rereading = false;
  }

  void plan(Position position) {
    read_first_at(position);
    if (!old_.cursor) {
      new_.expects_repeats = true;
    } else if (position < old_.cursor->position) {
      go_back_to(position);
    } else {
      go_forward_to(position);
    }
    if (!new_.cursor || new_.cursor->position != position)
      new_.cursor = {position, identity_of(position.seqno)};
    settle_filter();
  }

  void plan(const apply::StartPoint& start) {
    const bool is_ahead =
        start.csn ? old_.csn && (start.after_csn ? *start.csn >= *old_.csn : *start.csn > *old_.csn)
                  : *start.time > old_.commit_time;
    const Checkpoint wanting{.start = start};
    std::optional<trail::Cursor> cursor = is_ahead ? old_.cursor : std::nullopt;
    reader_.seek(cursor);
    const Transaction* transaction = reader_.next_transaction();
    if (!cursor && transaction != nullptr && transaction->begin.seqno > 0 &&
        apply::judge(wanting, *transaction) == Verdict::New) {
      note("The trail's oldest transaction is not before that point, so earlier ones may have been purged.");
    }
    for (; transaction != nullptr && apply::judge(wanting, *transaction) == Verdict::BeforeStart;
         transaction = reader_.next_transaction()) {
      cursor = transaction->end;
    }
    if (transaction == nullptr)
      note("The trail has not reached that point yet; all before it will be passed over.");
    if (cursor) {
      plan(cursor->position);
    } else if (!files_.empty()) {
      plan(Position{files_.front().seqno, 0});
    }
    new_.start = start;
  }

  void commit(const Confirm& confirm) {
    const std::string preview =
        fmt::format("Group {} moves\n  from  {}\n  to    {}{}", stopped_.group.name,
                    old_.cursor ? stopped_.place(old_.cursor->position) : "no checkpoint",
                    new_.cursor ? stopped_.place(new_.cursor->position) : "the trail's first file", notes_);
    confirm(preview);
    stopped_.commit(new_, "alter", preview);
  }

 private:
  void note(const std::string& text) { notes_ += "\n" + text; }

  Checkpoint remade_checkpoint() {
    Checkpoint checkpoint = past_.as_checkpoint();
    try {
      const std::string path = apply::checkpoint_path(stopped_.group.state_dir, stopped_.group.name);
      if (const auto copy = apply::read_checkpoint_file(stopped_.services.files, path))
        checkpoint.totals = copy->totals;
    } catch (const Error& error) {
      log::warn("{}; the group's counts begin anew", error.what());
    }
    return checkpoint;
  }

  // This is what refuses a position inside a record or a transaction.
  void read_first_at(Position position) {
    const uint32_t last = std::max(files_.empty() ? position.seqno : files_.back().seqno,
                                   old_.cursor.value_or(trail::Cursor()).position.seqno);
    if (position.seqno > uint64_t{last} + 1) {
      fail(ExitCode::TrailMissing, "there is no file {}; the trail ends with {}",
           reader_.path_of(position.seqno), reader_.path_of(last));
    }
    reader_.seek(trail::Cursor{position});
    if (const Transaction* first = reader_.next_transaction()) first_ = *first;
  }

  // Reads the transactions that end by `to`. False if the trail cannot be read that far.
  bool walk(const trail::Cursor& from, Position to, const std::function<void(const Transaction&)>& visit) {
    try {
      reader_.seek(from);
      for (Position at = from.position; at < to;) {
        const Transaction* transaction = reader_.next_transaction();
        if (transaction == nullptr || transaction->end.position > to) break;
        at = transaction->end.position;
        visit(*transaction);
      }
      return true;
    } catch (const Error& error) {
      if (error.code() == ExitCode::Temporary) throw;
      unreadable_ = error.what();
      return false;
    }
  }

  void go_forward_to(Position position) {
    Stretch passed;
    const bool readable = walk(*old_.cursor, position, [&](const Transaction& transaction) {
      if (verdict_on(new_, transaction) != Verdict::Repeat) passed.add(transaction, reader_);
      // A falling CSN that is passed over must not let the filter fall.
      apply::advance(new_, transaction, verdict_on(new_, transaction).value_or(Verdict::Repeat));
    });
    passed.count_as_skipped(new_.totals);
    if (!passed.empty()) note("Never to be applied: " + passed.headline() + passed.tables());
    if (!readable) note("Whatever cannot be read on the way is given up: " + printable(unreadable_));
    // A reader that starts here will not see a restart record or a new file that it has been moved past.
    const Position reached = new_.cursor->position;
    if (!readable || reached.seqno != position.seqno) {
      new_.expects_repeats = true;
    } else if (reached != position) {
      reader_.seek(new_.cursor);
      const Transaction* next = reader_.next_transaction();
      new_.expects_repeats |= next == nullptr || next->may_repeat;
    }
  }

  void go_back_to(Position position) {
    new_.expects_repeats = true;
    // A file that was cut and written on, or a trail begun anew, holds new work at old positions.
    if (!first_ || (old_.commit_time && first_->commit_time > *old_.commit_time)) return;

    const Checkpoint recorded = past_.as_checkpoint();
    const bool is_past_history = first_->csn && recorded.csn && *first_->csn > *recorded.csn;
    if (recorded.commit_time && !is_past_history) refuse_doubling();

    Stretch replayed;
    walk({position}, old_.cursor->position,
         [&](const Transaction& transaction) { replayed.add(transaction, reader_); });
    if (!replayed.empty()) {
      note("To be applied again: " + replayed.headline() + replayed.tables());
      note("A table that holds them already gets them twice, or stops the group on a duplicate key.");
    }
    rebuild_filter_before(position);
  }

  void rebuild_filter_before(Position position) {
    forget_filter(new_);
    const trail::ReaderOptions options = apply::reader_options_for(stopped_.group, stopped_.services.files);
    for (const trail::ListedFile& file : files_) {
      if (file.seqno > position.seqno || file.seqno + 1 < position.seqno) continue;
      try {
        trail::Browser browser(stopped_.services.files,
                               {.trails = {file.path}, .definitions = options.definitions, .follow = true});
        for (const auto* item = browser.next(); item != nullptr && Position{file.seqno, item->rba} < position;
             item = browser.next()) {
          if (!item->ends_transaction || item->csn.empty()) continue;
          pass(new_, {.csn = Csn(item->csn),
                      .id = std::string(item->transaction_id),
                      .commit_time = item->change->record.commit_time,
                      .may_repeat = true});
        }
      } catch (const Error& error) {
        log::debug("the filter is made without the rest of a file: {}", error.what());
      }
    }
    new_.cursor.reset();
    new_.expects_repeats = true;
  }

  // The next transaction must not stop the group for a reason that only `alter` can lift.
  void settle_filter() {
    if (!first_) return note("The trail has no whole transaction there yet.");
    const std::optional<Verdict> verdict = verdict_on(new_, *first_);
    if (!verdict) {
      if (past_.history_holds(*first_)) refuse_doubling();
      note(fmt::format("The trail does not follow on from CSN {} here. All from here on is taken as new.",
                       printable(new_.csn->text())));
      forget_filter(new_);
    } else if (verdict == Verdict::Repeat) {
      note(fmt::format("Transactions up to CSN {} have been dealt with, and are passed over as repeats.",
                       printable(new_.csn->text())));
    }
    note(fmt::format("The next transaction is at {}: CSN {}, committed {}.", stopped_.place(first_->begin),
                     first_->csn ? printable(first_->csn->text()) : "none", to_iso(first_->commit_time)));
  }

  [[noreturn]] void refuse_doubling() const {
    fail(
        ExitCode::Data,
        "the managed history of group {} holds transactions from there on already, and would get them twice\n"
        "  to replay other maps, move them to a group of another name, and alter that",
        stopped_.group.name);
  }

  std::string identity_of(uint32_t seqno) const {
    const auto file = std::ranges::find(files_, seqno, &trail::ListedFile::seqno);
    if (file == files_.end()) return "";
    trail::Browser browser(stopped_.services.files, {.trails = {file->path}, .follow = true});
    const trail::Browser::Item* item = browser.next();
    return item != nullptr ? item->header->identity : "";
  }

  StoppedGroup stopped_;
  trail::Reader& reader_;
  PastWork past_;
  std::vector<trail::ListedFile> files_;
  Checkpoint old_;
  Checkpoint new_;
  std::optional<Transaction> first_;  // at the new position
  std::string unreadable_;
  std::string notes_;
};

}  // namespace

void alter(const params::GroupSpec& group, const apply::Services& services, const Destination& destination,
           const Confirm& confirm) {
  Alteration alteration(group, services);
  std::visit([&](const auto& where) { alteration.plan(where); }, destination);
  alteration.commit(confirm);
}

}  // namespace trailkeep::operations
