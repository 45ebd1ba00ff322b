#include "trailkeep/trail/writer.h"

#include <algorithm>
#include <list>

#include "file_writer.h"
#include "row_encoder.h"
#include "trailkeep/base/log.h"

namespace trailkeep::trail {
namespace {

constexpr uint8_t kRowOrigin = 255;

bool changes_key(const NewChange& change) {
  for (size_t i = 0; i < change.before.size(); ++i) {
    if (change.table->columns[i].key && !change.before[i].is_absent() && !change.after[i].is_absent() &&
        !same_value(change.before[i], change.after[i])) {
      return true;
    }
  }
  return false;
}

}  // namespace

class Writer::State {
 public:
  State(FileSystem& files, WriterOptions options)
      : output(files, std::move(options)), order_(output.options().order), encoder_(order_) {}

  void begin(std::string_view csn, std::string_view id, Instant commit_time, bool is_snapshot) {
    if (open_) fail(ExitCode::Bug, "a trail transaction was begun inside another");
    is_snapshot_ = is_snapshot;
    csn_ = csn;
    id_ = id;
    time_ = commit_time;
    open_ = first_ = true;
  }

  void add(const NewChange& change) {
    if (!open_) fail(ExitCode::Bug, "a change was added to a trail outside a transaction");
    const TableDef* table = change.table ? keep(*change.table) : nullptr;
    std::vector<NewRecord> records = records_of(change);
    for (NewRecord& record : records) {
      record.add_row_id(change.row_id);
      if (first_ && !held_ && &record == &records.front()) record.add_transaction(csn_, id_);
      for (const auto& [name, value] : change.user_tokens) {
        record.user_tokens.append(name).append(1, '\0').append(value).append(1, '\0');
      }
      record.extension = {output.options().extended, is_snapshot_};
      if (table) record.name_table(table->name);
      record.check_size();
    }
    for (NewRecord& record : records) {
      write_held(false);
      held_ = std::move(record);
      held_table_ = table;
    }
  }

  void end(bool committed) {
    write_held(committed);
    open_ = false;
  }

  void add_restart_record(bool after_crash) {
    write_held(false);
    if (output.options().extended) time_ = real_clock().now();
    NewRecord record(order_, after_crash ? io::kRestartAbend : io::kRestartOk, time_);
    record.set(head::kRecordCount, 0);
    output.write(record, nullptr, time_);
  }

  FileWriter output;

 private:
  // Our own copy, since the caller's may change or move.
  const TableDef* keep(const TableDef& table) {
    std::list<TableDef>& versions = tables_[table.name];
    if (const auto known = std::ranges::find(versions, table); known != versions.end()) return &*known;
    if (output.options().self_describing && !output.options().extended)
      table_record(table, 1, 1, order_, time_).check_size();
    return &versions.emplace_front(table);
  }

  NewRecord row_record(uint8_t io_type, char image, std::string data) const {
    NewRecord record(order_, io_type, time_);
    record.set(head::kImage, image);
    if (io_type != io::kDdl) {
      record.set(head::kFlags, head::kColumnListFlag);
      record.set(head::kOrigin, kRowOrigin);
    }
    record.data = std::move(data);
    return record;
  }

  std::vector<NewRecord> records_of(const NewChange& change) {
    using Layout = NewChange::Layout;
    std::string before = change.before.empty() ? "" : encoder_.encode(*change.table, change.before);
    std::string after = change.after.empty() ? "" : encoder_.encode(*change.table, change.after);
    std::vector<NewRecord> records;
    const auto add = [&](uint8_t io_type, char image, std::string data) {
      records.push_back(row_record(io_type, image, std::move(data)));
    };
    switch (change.layout) {
      case Layout::Insert: add(io::kInsert, 'A', std::move(after)); break;
      case Layout::Delete: add(io::kDelete, 'B', std::move(before)); break;
      case Layout::BeforeImage: add(io::kUpdate, 'B', std::move(before)); break;
      case Layout::Update:
        if (!change.before.empty()) add(io::kUpdate, 'B', std::move(before));
        add(io::kUpdate, 'A', std::move(after));
        break;
      case Layout::KeyUpdate: add(io::kKeyUpdate, 'A', counted(before, order_) + after); break;
      case Layout::UnifiedUpdate:
        add(!change.after.empty() && changes_key(change) ? io::kUnifiedKeyUpdate : io::kUnifiedUpdate, 'A',
            encoded<uint32_t>(before.size(), order_) + before + after);
        break;
      case Layout::Truncate: add(io::kTruncate, 'A', ""); break;
      case Layout::Raw: add(change.io_type, 'A', change.data); break;
    }
    records.back().set(head::kContinued, change.continued ? 1 : 0);
    return records;
  }

  void write_held(bool last) {
    if (!held_) return;
    NewRecord record = *std::exchange(held_, std::nullopt);
    record.set(head::kIndicator, transaction_indicator(std::exchange(first_, false), last));
    output.write(record, held_table_, time_);
  }

  ByteOrder order_;
  RowEncoder encoder_;
  std::map<std::string, std::list<TableDef>> tables_;

  std::string csn_;
  std::string id_;
  Instant time_;
  bool is_snapshot_ = false;
  bool open_ = false;
  bool first_ = false;
  std::optional<NewRecord> held_;
  const TableDef* held_table_ = nullptr;
};

Writer::Writer(FileSystem& files, WriterOptions options)
    : state_(std::make_unique<State>(files, std::move(options))) {}

Writer::~Writer() {
  try {
    flush();
  } catch (const std::exception& error) {
    log::write(log::Level::Error, error.what());
  }
}

void Writer::begin(std::string_view csn, std::string_view id, Instant commit_time) {
  state_->begin(csn, id, commit_time, false);
}

void Writer::begin_snapshot(std::string_view csn, std::string_view id, Instant time) {
  state_->begin(csn, id, time, true);
}

void Writer::add(const NewChange& change) { state_->add(change); }
void Writer::commit() { state_->end(true); }
void Writer::abandon() { state_->end(false); }
void Writer::add_restart_record(bool after_crash) { state_->add_restart_record(after_crash); }
void Writer::roll_over() { state_->output.roll_over(); }
void Writer::flush() { state_->output.flush(); }
void Writer::sync() { state_->output.sync(); }
Position Writer::position() const { return state_->output.position(); }

}  // namespace trailkeep::trail
