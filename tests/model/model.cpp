#include "model/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trailkeep::test {
namespace {

using ChangeLayout = trail::NewChange::Layout;

std::string row_text(const ItemImage& image) {
  const auto cell = [](const std::string& text) { return text.empty() ? "NULL" : text; };
  return fmt::format("{}|{}|{}|{}", image.id, image.n, cell(image.a), cell(image.b));
}

ItemImage laid_over(ItemImage image, const ItemImage& old) {
  if (image.a.empty()) image.a = old.a;
  if (image.b.empty()) image.b = old.b;
  return image;
}

}  // namespace

void Model::add(const SourceTransaction& transaction) {
  const std::map<int, ItemImage> items_before = items_;
  size_t refused = 0;
  for (const ItemChange& change : transaction.changes) {
    if (setup_.has_replica && !replicate(change)) ++refused;
    if (setup_.has_managed_history) record_history(transaction, change);
  }
  if (refused > 0 && !first_refusal_) first_refusal_ = transactions();

  const bool is_set_aside = refused > 0 && setup_.policy == Setup::Policy::DiscardTransaction;
  for (const ItemChange& change : transaction.changes) {
    if (is_set_aside) {
      if (setup_.has_own_history && change.layout != ChangeLayout::Truncate) discard(transaction, "log");
      discard(transaction, "items");
    } else if (setup_.has_own_history && change.layout != ChangeLayout::Truncate) {
      log_.push_back(row_text(change.after ? *change.after : *change.before));
    }
  }
  if (is_set_aside) {
    items_ = items_before;
  } else if (setup_.policy != Setup::Policy::Ignore) {
    for (; refused > 0; --refused) discard(transaction, "items");
  }

  const State& last = states_.back();
  State state{
      transaction.csn,   {}, last.changes + transaction.changes.size(), {}, log_.size(), history_.size(),
      exceptions_.size()};
  if (last.csn == transaction.csn) state.ids_at_csn = last.ids_at_csn;
  state.ids_at_csn.insert(transaction.id);
  for (const auto& [id, item] : items_) state.items.push_back(row_text(item));
  states_.push_back(std::move(state));
}

std::optional<size_t> Model::count_up_to(uint64_t csn, const std::set<std::string>& ids) const {
  const auto at_csn = std::ranges::equal_range(states_, csn, {}, &State::csn);
  const auto found =
      std::find_if(at_csn.begin(), at_csn.end(), [&](const State& state) { return state.ids_at_csn == ids; });
  if (found == at_csn.end()) return std::nullopt;
  return found - states_.begin();
}

bool Model::replicate(const ItemChange& change) {
  if (change.after && change.after->a.size() > kLongestWord) return false;
  switch (change.layout) {
    case ChangeLayout::Truncate: items_.clear(); return true;
    case ChangeLayout::Delete: return items_.erase(change.before->id) == 1 || handles_collisions();
    case ChangeLayout::Insert:
      if (items_.contains(change.after->id) && !handles_collisions()) return false;
      items_[change.after->id] = *change.after;
      return true;
    default: return replicate_update(change.before.value_or(*change.after).id, *change.after);
  }
}

bool Model::replicate_update(int id, const ItemImage& after) {
  const auto old = items_.extract(id);
  if (!old) {
    if (handles_collisions() && after.id != id) items_[after.id] = laid_over(after, items_[after.id]);
    return handles_collisions();
  }
  if (waiting_ && waiting_->id == id) items_[id] = *std::exchange(waiting_, {});
  const ItemImage item = laid_over(after, old.mapped());
  if (!items_.emplace(item.id, item).second) waiting_ = item;
  return true;
}

void Model::record_history(const SourceTransaction& transaction, const ItemChange& change) {
  const char* operation = !change.before && !change.after         ? "truncate"
                          : change.layout == ChangeLayout::Insert ? "insert"
                          : change.layout == ChangeLayout::Delete ? "delete"
                                                                  : "update";
  const auto record = [&](std::string_view image, const std::string& row) {
    history_.push_back(fmt::format("{}|{}|{}|{}|{}|{}", history_.size() + 1, transaction.csn, transaction.id,
                                   operation, image, row));
  };
  if (change.before) record("before", row_text(*change.before));
  if (change.after) record("after", row_text(*change.after));
  if (change.layout == ChangeLayout::Truncate) record("after", "NULL|NULL|NULL|NULL");
}

void Model::discard(const SourceTransaction& transaction, std::string_view table) {
  exceptions_.push_back(fmt::format("{}|{}|{}", exceptions_.size() + 1, transaction.id, table));
}

}  // namespace trailkeep::test
