#pragma once

#include <string>

#include "record.h"
#include "trailkeep/trail/ddl.h"

namespace trailkeep::trail {

// Makes changes of transactional records. A before record is held until the next one shows whether it is
// half of a pair. A change is valid for as long as the last record given.
class ChangeBuilder {
 public:
  // If true, release() must come before add(record).
  bool must_release_before(const Record& record) const { return holding_ && !pairs_with(record); }
  // The held record as a change of its own; null if there is none.
  const Change* release();
  // Null if the record is now held. The last piece of a row is given the data of all.
  const Change* add(Record& record);
  void reset() { holding_ = after_continued_ = joining_ = false; }

  // The record that was last held.
  const Record& before_record() const { return before_; }

 private:
  bool pairs_with(const Record& record) const;
  const char* problem_of(const Record& record) const;
  void start(const Record& record, Change::Kind kind);
  bool join_pieces(Record& record);
  void hold(const Record& record);
  void split_images(const Record& record);
  void refuse(std::string problem);

  Change change_;
  Record before_;
  RecordInfo before_info_;
  std::string before_bytes_;
  std::string problem_;
  std::string pieces_;
  bool joining_ = false;
  bool pieces_begin_transaction_ = false;
  Ddl ddl_;
  bool holding_ = false;
  bool after_continued_ = false;
};

// A CSN or transaction id as text that is safe to store and show.
void assign_identifier(std::string& out, std::string_view bytes);

}  // namespace trailkeep::trail
