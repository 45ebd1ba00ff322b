#include "following.h"
#include "trailkeep/base/forwarding_files.h"

namespace trailkeep::trail {
namespace {

// Real files, whose reads are short and whose folder listings are counted.
class StingyFiles final : public ForwardingFiles {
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
  EXPECT_EQ(read_csns(*from), "2 ");
  EXPECT_EQ(cursor.position.seqno, 1);
  EXPECT_EQ(drain(*reader_at(cursor)), Strings{});
  from->seek(before);
  EXPECT_EQ(drain(*from), Strings{"2 I(2,n) I(3,n)"});

  fs::remove(path(0));
  EXPECT_THAT(error_reading(*reader()),
              AllOf(is_error(errors::kTrailDamaged), HasSubstr("next transaction start")));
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
    if (marker) into->add_restart_record(*marker ? trail::Restart::AfterCrash : trail::Restart::Clean);
    commit(*into, 2, {1, 2, 3});
    EXPECT_EQ(drain(*from), Strings{"2 I(1,n) I(2,n) I(3,n)"});
    from->seek(cursor);
    EXPECT_TRUE(from->next_transaction()->may_repeat);
    EXPECT_EQ(from->abandoned_before().first_csn, "2");
    fs::remove(path(0));
    fs::remove(path(1));
  }
}

TEST_F(Following, ARestartRecordAnywhereAllowsRepeats) {
  const auto into = writer();
  commit(*into, 1, {1});
  into->add_restart_record(trail::Restart::Clean);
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
              AllOf(is_error(errors::kTrailDamaged), HasSubstr(path(7)), HasSubstr(path(8))));
  overwrite(8, file_of(8, {2, 3}));
  EXPECT_EQ(read_csns(*from), "2? 3 ");
  overwrite(8, file_with(8, [&](Writer& into) {
              into.add_restart_record(trail::Restart::AfterCrash);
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

}  // namespace
}  // namespace trailkeep::trail
