#pragma once

#include "state.h"

// What must hold before an extract starts; `check` asks the same.
namespace trailkeep::capture {

// Throws what the source, the group's file or its trail lacks. Nothing is made at the source before its
// tables are known to be fit.
State opening_state(const params::ExtractSpec& group, Source& source, FileSystem& files);

// Why the slot cannot give all that follows `read`; null if it can.
const char* fault_of(const std::optional<Source::Slot>& slot, Lsn read);
[[noreturn]] void refuse_slot(const params::ExtractSpec& group, const Source& source, const char* fault,
                              Lsn read);

}  // namespace trailkeep::capture
