#pragma once

#include <map>
#include <vector>

#include "metadata.h"
#include "trailkeep/trail/writer.h"

namespace trailkeep::trail {

// Puts records into a trail's files, each file with its header and the metadata that its records need.
class FileWriter {
 public:
  FileWriter(FileSystem& files, WriterOptions options);

  // `table`, which may be null, must stay in place and unchanged for as long as the writer lives.
  void write(NewRecord& record, const TableDef* table, Instant time);
  void define(const TableDef& table, Instant time);
  void roll_over() { must_roll_ = !options_.stand_alone; }
  void flush();
  void sync();
  const WriterOptions& options() const { return options_; }
  Position position() const { return {seqno_, flushed_bytes_ + buffer_.size()}; }

 private:
  void start_file();
  void roll_if_due();
  void end_write();
  void append(NewRecord&& record);
  uint16_t index_of(const TableDef& table, Instant time);

  FileSystem& files_;
  WriterOptions options_;
  uint32_t seqno_ = 0;
  std::string path_;
  std::unique_ptr<AppendableFile> file_;  // null until there is something to flush
  std::unique_ptr<ReadableFile> named_;   // the same file, in an extended trail
  std::string buffer_;
  uint64_t flushed_bytes_ = 0;
  bool append_failed_ = false;
  bool must_roll_ = false;
  std::vector<DatabaseDef> databases_;
  std::map<const TableDef*, uint16_t> indexes_;  // of each table's latest definition in this file
  std::map<std::string_view, const TableDef*> latest_;
  uint16_t last_index_ = 0;
};

}  // namespace trailkeep::trail
