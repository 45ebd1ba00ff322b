#include <filesystem>

#include "fixture.h"
#include "support/process.h"

namespace trailkeep::trail {
namespace {

namespace fs = std::filesystem;

// Real files, whose reads are short and whose folder listings are counted.
class StingyFiles final : public FileSystem {
 public:
  std::optional<Strings> list(const std::string& folder) override {
    ++listings;
    return real_files().list(folder);
  }
  std::unique_ptr<ReadableFile> open_read(const std::string& path) override {
    if (before_open) before_open(path);
    auto file = real_files().open_read(path);
    return file ? std::make_unique<File>(std::move(file), *this) : nullptr;
  }
  std::unique_ptr<AppendableFile> open_append(const std::string&) override { return nullptr; }
  void replace_durably(const std::string&, std::string_view) override {}
  void make_folders(const std::string&) override {}

  size_t most_bytes = 7;
  size_t bytes_read = 0;
  size_t listings = 0;
  std::function<void(const std::string&)> before_open;

 private:
  struct File final : ReadableFile {
    File(std::unique_ptr<ReadableFile> file, StingyFiles& files) : real(std::move(file)), owner(files) {}
    size_t read_at(uint64_t offset, std::span<char> into) override {
      const size_t count = real->read_at(offset, into.first(std::min(into.size(), owner.most_bytes)));
      owner.bytes_read += count;
      return count;
    }
    uint64_t size() override { return real->size(); }
    bool still_at_path() override { return real->still_at_path(); }

    std::unique_ptr<ReadableFile> real;
    StingyFiles& owner;
  };
};

class Following : public TrailTest {
 protected:
  // One transaction for each CSN, which inserts that number.
  std::string file_of(uint32_t seqno, const std::vector<int>& csns,
                      std::optional<Instant> created = {}) const {
    const auto write = [&](Writer& into) {
      for (const int csn : csns) commit(into, csn, {csn});
    };
    return file_with(seqno, write, created);
  }

  // The CSNs, with ? for a possible repeat and ! in a replaced file.
  std::string read_csns(Reader& from) {
    std::string out;
    while (const Transaction* next = from.next_transaction()) {
      out += next->csn->text() + (next->may_repeat ? "?" : "") + (next->in_replaced_file ? "!" : "") + " ";
      cursor = next->end;
    }
    return out;
  }

  std::string error_reading(Reader& from) {
    return error_of([&] { read_csns(from); });
  }

  std::unique_ptr<Reader> reader_at(const Cursor& place) const {
    auto from = reader();
    from->seek(place);
    return from;
  }

  void compress(uint32_t seqno) const {
    scratch.write(fmt::format("tr{:09}.gz", seqno), gzip(test::contents_of(path(seqno))));
    fs::remove(path(seqno));
  }

  Cursor cursor;
};

TEST_F(Following, WaitsAtEveryByteOfAGrowingTrailWhateverTheSizeOfReads) {
  for (const ByteOrder order : {ByteOrder::Big, ByteOrder::Little}) {
    const auto into = writer({.order = order, .file_bytes = 650});
    commit(*into, 1, {1, 2, 3, 4, 5});
    commit(*into, 2, {6});
    ASSERT_GT(into->position().seqno, 0);
    Strings files;
    for (uint32_t seqno = 0; seqno <= into->position().seqno; ++seqno) {
      files.push_back(test::contents_of(path(seqno)));
      fs::remove(path(seqno));
    }

    StingyFiles stingy;
    Reader from(stingy, {.trail = scratch / "tr"});
    Strings seen;
    for (uint32_t seqno = 0; seqno < files.size(); ++seqno) {
      for (const char& byte : files[seqno]) {
        append(seqno, {&byte, 1});
        for (const std::string& transaction : drain(from)) seen.push_back(transaction);
      }
    }
    EXPECT_EQ(seen, (Strings{"1 I(1,n) I(2,n) I(3,n) I(4,n) I(5,n)", "2 I(6,n)"}));
    for (uint32_t seqno = 0; seqno < files.size(); ++seqno) fs::remove(path(seqno));
  }
}

TEST_F(Following, ReadsWhatWasAddedJustBeforeTheNextFileAppeared) {
  const std::string whole = file_of(0, {1, 2}, kCommitTime);
  overwrite(0, file_of(0, {1}, kCommitTime));
  StingyFiles files;
  files.before_open = [&](const std::string& opened) {
    if (opened != path(1) || fs::exists(opened)) return;
    append(0, whole.substr(fs::file_size(path(0))));
    overwrite(1, file_of(1, {3}));
  };
  Reader from(files, {.trail = scratch / "tr"});
  EXPECT_EQ(read_csns(from), "1 2 3? ");
}

TEST_F(Following, IdlingAndRetryingCostNoListingOrRescan) {
  const auto into = writer();
  commit(*into, 1, std::vector(30000, 1));
  StingyFiles files;
  files.most_bytes = SIZE_MAX;
  Reader from(files, {.trail = scratch / "tr"});
  EXPECT_EQ(read_csns(from), "1 ");
  const Cursor retry = cursor;
  files.bytes_read = files.listings = 0;
  for (int csn = 2; csn < 102; ++csn) {
    commit(*into, csn, {csn});
    ASSERT_EQ(read_csns(from), fmt::format("{} ", csn));
  }
  from.seek(retry);
  EXPECT_EQ(drain(from).size(), 100);
  EXPECT_LT(files.listings, 20);
  EXPECT_LT(files.bytes_read, retry.position.rba / 5);
}

TEST_F(Following, ATransactionOverTwoFilesIsWholeAfterAnyRestart) {
  const auto into = writer();
  commit(*into, 1, {1});
  insert(*into, 2, {2, 3});
  into->roll_over();
  into->flush();
  const auto from = reader();
  EXPECT_EQ(read_csns(*from), "1 ");
  const Cursor before = cursor;
  into->commit();
  into->flush();
  EXPECT_EQ(drain(*reader_at(before)), Strings{"2 I(2,n) I(3,n)"});
  EXPECT_EQ(read_csns(*from), "2? ");
  EXPECT_EQ(cursor.position.seqno, 1);
  EXPECT_EQ(drain(*reader_at(cursor)), Strings{});
  from->seek(before);
  EXPECT_EQ(drain(*from), Strings{"2 I(2,n) I(3,n)"});

  fs::remove(path(0));
  EXPECT_THAT(error_reading(*reader()), AllOf(StartsWith("65"), HasSubstr("first record was not read")));
}

TEST_F(Following, DropsWhatACrashedWriterLeftOpen) {
  for (const std::optional<bool> marker :
       {std::optional(true), std::optional(false), std::optional<bool>()}) {
    auto into = writer();
    commit(*into, 1, {9});
    insert(*into, 2, {1, 2});
    into->abandon();
    into = nullptr;
    const auto from = reader();
    EXPECT_EQ(read_csns(*from), "1 ");
    into = writer();
    if (marker) into->add_restart_record(*marker);
    commit(*into, 2, {1, 2, 3});
    EXPECT_EQ(drain(*from), Strings{"2 I(1,n) I(2,n) I(3,n)"});
    from->seek(cursor);
    EXPECT_EQ(read_csns(*from), "2? ");
    EXPECT_EQ(from->abandoned_transactions(), 1);
    fs::remove(path(0));
    fs::remove(path(1));
  }
}

TEST_F(Following, ARestartRecordAnywhereAllowsRepeats) {
  const auto into = writer();
  commit(*into, 1, {1});
  into->add_restart_record(false);
  commit(*into, 1, {1});
  commit(*into, 2, {2});
  EXPECT_EQ(read_csns(*reader()), "1 1? 2 ");
}

TEST_F(Following, HalfARecordNeedsEvidenceOfARestart) {
  const std::string whole = file_with(7, [&](Writer& into) {
    commit(into, 1, {1});
    commit(into, 2, {2, 3});
  });
  overwrite(7, whole.substr(0, whole.size() - 20));
  const auto from = reader();
  EXPECT_EQ(read_csns(*from), "1 ");
  const Cursor start = cursor;
  overwrite(8, file_of(8, {}));
  EXPECT_EQ(read_csns(*from), "");

  overwrite(8, file_of(8, {3}));
  EXPECT_THAT(error_reading(*from),
              AllOf(StartsWith("65"), HasSubstr("half a record"), HasSubstr(path(7)), HasSubstr(path(8))));
  overwrite(8, file_of(8, {2, 3}));
  EXPECT_EQ(read_csns(*from), "2? 3 ");
  overwrite(8, file_with(8, [&](Writer& into) {
              into.add_restart_record(true);
              commit(into, 5, {5});
            }));
  EXPECT_EQ(read_csns(*reader_at(start)), "5? ");
}

TEST_F(Following, HalfARecordThatIsRewrittenIsReadAfresh) {
  const std::string first = file_of(0, {1, 2}, kCommitTime);
  overwrite(0, first.substr(0, first.size() - 5));
  const auto from = reader();
  EXPECT_EQ(read_csns(*from), "1 ");
  overwrite(0, file_of(0, {1, 3}, kCommitTime));
  EXPECT_EQ(drain(*from), Strings{"3 I(3,n)"});
}

TEST_F(Following, AReplacedFileIsReadFromItsStart) {
  const std::string original = file_of(7, {1, 2, 3}, kCommitTime);
  const std::string same_header = file_of(7, {2, 3, 4, 5}, kCommitTime);
  for (const std::string& replacement : {file_of(7, {2, 3, 4, 5}), same_header}) {
    for (const bool in_place : {true, false}) {
      overwrite(7, original);
      const auto live = reader();
      EXPECT_EQ(read_csns(*live), "1 2 3 ");
      const auto restarted = reader_at(cursor);
      if (in_place) {
        overwrite(7, "");
        EXPECT_EQ(read_csns(*live), "");
        overwrite(7, replacement);
      } else {
        fs::rename(scratch.write("copy", replacement), path(7));
      }
      overwrite(8, file_of(8, {6}));
      EXPECT_EQ(read_csns(*live), "2?! 3! 4! 5! 6? ");
      EXPECT_EQ(read_csns(*restarted), "2?! 3! 4! 5! 6? ");
      fs::remove(path(8));
    }
  }
}

TEST_F(Following, AReplacedFileMayBeginInsideATransactionThatWasApplied) {
  const auto write = [&](std::optional<Instant> created) {
    fs::remove(path(0));
    fs::remove(path(1));
    const auto into = writer({.created = created});
    insert(*into, 1, {1, 2});
    into->roll_over();
    into->commit();
    commit(*into, 2, {3});
  };
  write(kCommitTime);
  read_csns(*reader());
  write(std::nullopt);
  EXPECT_EQ(read_csns(*reader_at(cursor)), "2?! ");
}

TEST_F(Following, ALongerCopyOfTheSameFileIsNoReplacement) {
  overwrite(0, file_of(0, {1}, kCommitTime));
  const auto from = reader();
  EXPECT_EQ(read_csns(*from), "1 ");
  std::string longer = file_of(0, {1, 2}, kCommitTime);
  longer[longer.find("TRAILKEEP")] = 'X';  // writers update their headers
  fs::rename(scratch.write("copy", longer), path(0));
  EXPECT_EQ(read_csns(*from), "2 ");
}

TEST_F(Following, ATruncatedFileStops) {
  overwrite(0, file_of(0, {1, 2}));
  const auto live = reader();
  read_csns(*live);
  const auto truncated = AllOf(StartsWith("65"), HasSubstr(path(0)), HasSubstr("truncated"));
  for (const uint64_t size : {cursor.position.rba - 1, uint64_t{0}}) {
    fs::resize_file(path(0), size);
    EXPECT_THAT(error_reading(*reader_at(cursor)), truncated);
    EXPECT_TRUE(test::eventually([&] { return ::testing::Matches(truncated)(error_reading(*live)); }));
  }
}

TEST_F(Following, MissingFilesAreNamed) {
  overwrite(7, file_of(7, {1}));
  const auto live = reader();
  read_csns(*live);
  overwrite(9, file_of(9, {3}));
  overwrite(10, file_of(10, {4}));
  EXPECT_THAT(error_reading(*reader_at(cursor)), AllOf(StartsWith("66"), HasSubstr(path(8) + " is missing")));
  EXPECT_TRUE(test::eventually([&] { return error_reading(*live).starts_with("66"); }));
  EXPECT_EQ(live->bytes_behind(), fs::file_size(path(9)) + fs::file_size(path(10)));

  fs::rename(path(7), path(8));
  EXPECT_THAT(error_reading(*reader()), HasSubstr("this is file 7"));
  fs::remove(path(8));
  EXPECT_THAT(error_reading(*reader_at(cursor)),
              AllOf(StartsWith("66"), HasSubstr(path(7) + " to " + path(8) + " are missing")));
  EXPECT_EQ(read_csns(*reader()), "3 4? ");
}

TEST_F(Following, ATrailThatIsBegunAgainFromZeroIsNotWaitedOnForEver) {
  overwrite(7, file_of(7, {1}));
  const auto live = reader();
  read_csns(*live);
  fs::remove(path(7));
  overwrite(0, file_of(0, {2}));
  EXPECT_TRUE(test::eventually([&] { return error_reading(*live).starts_with("66"); }));
}

TEST_F(Following, AChosenPositionMustLieBetweenTransactions) {
  const auto into = writer();
  commit(*into, 1, {1});
  const uint64_t second = into->position().rba;
  insert(*into, 2, {2, 3});
  const uint64_t middle = into->position().rba;
  into->commit();
  const uint64_t third = into->position().rba;
  commit(*into, 3, {4});

  EXPECT_EQ(read_csns(*reader_at({{0, 0}})), "1 2 3 ");
  EXPECT_EQ(read_csns(*reader_at({{0, second}})), "2 3 ");
  EXPECT_EQ(read_csns(*reader_at({into->position()})), "");
  EXPECT_EQ(read_csns(*reader_at({{1, 0}})), "");
  const auto names_starts = HasSubstr(fmt::format("RBA {} before it and RBA {} after", second, third));
  EXPECT_THAT(error_reading(*reader_at({{0, middle}})),
              AllOf(HasSubstr("inside a transaction"), names_starts));
  EXPECT_THAT(error_reading(*reader_at({{0, middle + 1}})),
              AllOf(HasSubstr("inside a record"), names_starts));
  EXPECT_THAT(error_reading(*reader_at({{0, 5}})), AllOf(StartsWith("65"), HasSubstr("inside a record")));
  EXPECT_THAT(error_reading(*reader_at({{0, 99999}})), HasSubstr("past the end"));
}

TEST_F(Following, ADamagedLengthIsNeverTakenForAnUnwrittenRecord) {
  for (const ByteOrder order : {ByteOrder::Big, ByteOrder::Little}) {
    fs::remove(path(0));
    const auto into = writer({.order = order});
    commit(*into, 1, {1});
    const uint64_t last = into->position().rba;
    commit(*into, 2, {2});
    const std::string whole = test::contents_of(path(0));
    // The opener, the lengths of the record, its header and its data, and the trailer.
    for (const uint64_t at : {last, last + 2, last + 3, last + 6, last + 7, last + 12, last + 13, last + 46,
                              last + 47, whole.size() - 4, whole.size() - 1}) {
      for (int bit = 0; bit < 8; ++bit) {
        std::string damaged = whole;
        damaged[at] = static_cast<char>(damaged[at] ^ 1 << bit);
        overwrite(0, damaged);
        const auto from = reader();
        ASSERT_TRUE(from->next_transaction());
        EXPECT_THAT(error_reading(*from), StartsWith(fmt::format("65: {}, RBA {}: damaged", path(0), last)))
            << at - last << " " << bit;
      }
    }
  }
}

TEST_F(Following, OtherFilesAreRefusedByName) {
  const std::string whole = file_of(0, {1});
  const size_t header_bytes = file_of(0, {}).size();
  std::string repaired = whole;
  repaired[header_bytes + 1] = 3;
  std::string long_header = whole;
  long_header[2] = 0x40;
  const std::pair<std::string, const char*> cases[] = {{"id,name\n", "not a trail file"},
                                                       {whole.substr(header_bytes), "before release 10"},
                                                       {long_header, "header's length"},
                                                       {repaired, "repaired is not supported"}};
  for (const auto& [bytes, cause] : cases) {
    overwrite(0, bytes);
    EXPECT_THAT(error_reading(*reader()), AllOf(StartsWith("65: " + path(0)), HasSubstr(cause)));
  }
}

TEST_F(Following, CompressedFilesMixWithPlainOnesAndWithSixDigitNames) {
  auto into = writer();
  commit(*into, 1, {1});
  const auto live = reader({.definitions = {table}});
  EXPECT_EQ(read_csns(*live), "1 ");
  const Cursor early = cursor;
  commit(*into, 2, std::vector(60000, 2));
  commit(*into, 3, {3});
  commit(*writer({.self_describing = false}), 4, {4});
  commit(*writer(), 5, {5});
  compress(0);
  compress(2);
  EXPECT_EQ(read_csns(*live), "2 3 4? 5? ");
  EXPECT_EQ(read_csns(*reader_at(cursor)), "");

  const auto from = reader_at(early);
  const Cursor late = from->next_transaction()->end;
  size_t changes = 0;
  while (from->next_change()) ++changes;
  EXPECT_EQ(changes, 60000);
  from->next_transaction();
  from->seek(late);
  EXPECT_EQ(describe(*from, *from->next_transaction()), "3 I(3,n)");
}

TEST_F(Following, ACompressedFileIsCheckedBeforeItIsBelieved) {
  const std::string plain = file_of(0, {1, 2});
  const std::string whole = gzip(plain.substr(0, 100)) + gzip(plain.substr(100));
  const auto write = [&](std::string_view bytes) { scratch.write("tr000000000.gz", bytes); };
  write(whole.substr(0, 50));
  const auto from = reader();
  EXPECT_EQ(read_csns(*from), "");
  write(whole.substr(0, whole.size() - 3));
  EXPECT_EQ(read_csns(*from), "1 2 ");
  overwrite(1, file_of(1, {3}));
  EXPECT_THAT(error_reading(*from), AllOf(StartsWith("65"), HasSubstr("truncated")));
  write(whole);
  EXPECT_EQ(read_csns(*from), "3? ");

  std::string bad_checksum = whole;
  bad_checksum[whole.size() - 6] ^= 1;
  write(bad_checksum);
  EXPECT_THAT(error_of([&] { reader()->next_transaction(); }), AllOf(StartsWith("65"), HasSubstr("gzip")));
}

TEST_F(Following, ACompressedFileMayNotExpandPastTheLimit) {
  std::string bytes = gzip(file_of(0, {1}));
  const std::string mebibyte = gzip(std::string(1 << 20, '\0'));
  for (int i = 0; i < 4096; ++i) bytes += mebibyte;
  scratch.write("tr000000000.gz", bytes);
  EXPECT_THAT(error_reading(*reader()), AllOf(StartsWith("65"), HasSubstr("more than 4 GiB")));
}

}  // namespace
}  // namespace trailkeep::trail
