#pragma once

#include <string_view>

#include "column_layout.h"
#include "trailkeep/trail/change.h"

// ASSUMETARGETDEFS. A target column tells what a value means, but not how the source wrote it: a number may
// be text or a scaled integer, and text may or may not be counted. So each value shows its own layout.
//
// Such a column has data type kAssumed. Its subtype is the target's family, its external length the
// precision, its last date field the fraction digits, and its native type holds flags.
namespace trailkeep::trail {

ColumnType assumed_type_of(const ColumnDef& column);
bool assumed_may_be_lob(const ColumnDef& column);

// Throws Error(Data) unless exactly one layout fits the bytes.
ColumnLayout infer_layout(const ColumnDef& column, std::string_view bytes, ByteOrder order);

}  // namespace trailkeep::trail
