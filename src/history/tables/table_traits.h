#pragma once

#include "trailkeep/history/catalog.h"

namespace trailkeep::history {

// Whether the table's source, which no seal covers, is the one that its definitions name.
bool has_its_own_source(const HistoryTable& table);

// Whether two rows can have the same key, as they do if there is none.
bool keys_may_repeat(const HistoryTable& table, const Definition& definition);

// Whether 1.0 and 1.00, or 0 and -0, tell rows apart: where they have no key, and their source keeps
// spellings.
inline bool goes_by_spelling(const HistoryTable& table, const Definition& definition) {
  return keys_may_repeat(table, definition) && trail::is_from_our_extract(definition.source);
}

}  // namespace trailkeep::history
