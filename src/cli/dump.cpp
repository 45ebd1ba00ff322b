#include <thread>

#include "commands.h"
#include "dump_format.h"
#include "dump_output.h"
#include "trailkeep/trail/defgen.h"

namespace trailkeep::cli {
namespace {

constexpr size_t kDumpBufferBytes = size_t{64} << 10;
constexpr std::chrono::milliseconds kFollowInterval{100};

struct DumpArguments {
  std::vector<std::string> trails;
  std::vector<std::string> definition_files;
  bool override_definitions = false;
  std::string charset;
  DumpConditions included;
  DumpConditions excluded;
  std::optional<uint64_t> seqno;
  std::optional<uint64_t> rba;
  std::optional<uint64_t> limit;
  bool follow = false;
  bool json = false;
  bool count = false;
  bool headers = false;
  bool definitions = false;
  DumpDetails details;
};

trail::BrowseOptions browse_options_of(const DumpArguments& arguments) {
  if (arguments.count && arguments.follow && !arguments.limit) {
    fail(errors::kUsage, "--count with --follow would never print; add --limit");
  }
  if (!arguments.charset.empty() && !trail::is_known_charset(arguments.charset)) {
    fail(errors::kUsage, "unknown character set {}", arguments.charset);
  }
  if (arguments.seqno > UINT32_MAX) fail(errors::kUsage, "--seqno is larger than any file's number");
  trail::BrowseOptions options{.trails = arguments.trails,
                               .override_definitions = arguments.override_definitions,
                               .first_seqno = static_cast<uint32_t>(arguments.seqno.value_or(0)),
                               .first_rba = arguments.rba.value_or(0),
                               .follow = arguments.follow};
  for (const std::string& path : arguments.definition_files) {
    std::ranges::move(trail::load_definitions(real_files(), path), std::back_inserter(options.definitions));
  }
  return options;
}

class Dump {
 public:
  explicit Dump(const DumpArguments& arguments)
      : arguments_(arguments),
        filter_(arguments.included, arguments.excluded),
        browser_(real_files(), browse_options_of(arguments)),
        decoder_({.charset = arguments.charset, .override_charset = true}),
        format_(arguments.json ? make_json_dump(arguments.details) : make_text_dump(arguments.details)) {}

  void run() {
    try {
      read_all();
    } catch (const Error&) {
      finish_output();
      throw;
    }
    finish_output();
    if (unread_ > 0) {
      fail(errors::kRecordDamaged,
           "changes that could not be read in full, and are shown in hex: {}; the first is at {}", unread_,
           first_unread_);
    }
  }

 private:
  void read_all() {
    while (const trail::Browser::Item* item = next_item()) {
      using Kind = trail::Browser::Item::Kind;
      if (item->kind == Kind::Change && filter_.passes(*item)) {
        if (arguments_.limit == 0U) return;
        show_change(*item);
        if (++changes_ == arguments_.limit) return;
      }
      if (item->kind == Kind::FileHeader && arguments_.headers) format_->file_header(out_, *item);
      if (item->kind == Kind::Restart && !arguments_.count) format_->restart(out_, *item);
      if (item->kind == Kind::Definition && arguments_.definitions && filter_.passes(*item->table)) {
        format_->definition(out_, *item);
      }
      if (out_.size() >= kDumpBufferBytes) flush_to_standard_output(out_);
    }
  }

  const trail::Browser::Item* next_item() {
    const trail::Browser::Item* item = browser_.next();
    for (; !item && arguments_.follow; item = browser_.next()) {
      flush_to_standard_output(out_);
      std::this_thread::sleep_for(kFollowInterval);
    }
    return item;
  }

  void show_change(const trail::Browser::Item& item) {
    if (arguments_.count) {
      ++counts_[std::string(dump_table_name(*item.change))][static_cast<size_t>(item.change->kind)];
      return;
    }
    const ShownChange& shown = decoder_.decode(*item.change);
    format_->change(out_, item, shown);
    if (!shown.first_problem().empty() && unread_++ == 0) {
      first_unread_ = fmt::format("{}, RBA {}: {}", item.path, item.rba, shown.first_problem());
    }
  }

  void finish_output() {
    if (arguments_.count) format_->counts(out_, counts_);
    flush_to_standard_output(out_);
  }

  const DumpArguments& arguments_;
  DumpFilter filter_;
  trail::Browser browser_;
  DumpDecoder decoder_;
  std::unique_ptr<DumpFormat> format_;
  std::string out_;
  DumpCounts counts_;
  uint64_t changes_ = 0;
  uint64_t unread_ = 0;
  std::string first_unread_;
};

}  // namespace

void add_dump(Command program) {
  const auto given = std::make_shared<DumpArguments>();
  program.subcommand("dump", "Show what is in trail files")
      .arguments("TRAIL", given->trails, "A file, or a folder and prefix such as dirdat/tr")
      .option("--defs", "FILE", given->definition_files, "A DEFGEN file, for trails older than 12.2")
      .flag("--override-defs", given->override_definitions, "Prefer --defs to the trail's own definitions")
      .option("--charset", "NAME", given->charset,
              "The source database's character set, whatever the trail says")
      .flag("--json", given->json, "Print a line of JSON for each change")
      .flag("--count", given->count, "Print only counts, by table and operation")
      .flag("--header", given->headers, "Show each file's header")
      .flag("--metadata", given->definitions, "Show the trail's table definitions")
      .flag("--transactions", given->details.transactions, "Mark where transactions begin and commit")
      .flag("--detail", given->details.records, "Show each record's type, log position and row id")
      .flag("--hex", given->details.hex, "Show each record's bytes")
      .option("--table", "NAME", given->included.tables, "Only these tables; * and ? are wildcards")
      .option("--exclude-table", "NAME", given->excluded.tables, "Not these tables")
      .option("--op", "OP", given->included.operations,
              "Only insert, update, delete, truncate, ddl, lob or unsupported")
      .option("--exclude-op", "OP", given->excluded.operations, "Not this operation")
      .option("--csn", "RANGE", given->included.csns, "Only these CSNs: N, FIRST..LAST, FIRST.. or ..LAST")
      .option("--exclude-csn", "RANGE", given->excluded.csns, "Not these CSNs")
      .option("--time", "RANGE", given->included.times,
              "Only these commit times; UTC unless they have an offset")
      .option("--exclude-time", "RANGE", given->excluded.times, "Not these commit times")
      .option("--seqno", "N", given->seqno, "Start at this file of a prefix")
      .option("--pos", "RBA", given->rba, "Start at this record of the first file")
      .option("--limit", "N", given->limit, "Stop after so many changes")
      .flag("--follow", given->follow, "Wait for more at the end")
      .examples(
          "  trailkeep dump dirdat/tr --count\n"
          "  trailkeep dump dirdat/tr000000097 --pos 48211 --limit 1\n"
          "  trailkeep dump dirdat/tr --table 'SHOP.*' --op delete --time 2024-03-01..2024-03-07 --json")
      .action([given] { Dump(*given).run(); });
}

}  // namespace trailkeep::cli
