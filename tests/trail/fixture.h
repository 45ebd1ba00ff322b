#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/scratch.h"
#include "trailkeep/base/error.h"
#include "trailkeep/trail/reader.h"
#include "trailkeep/trail/row_decoder.h"
#include "trailkeep/trail/writer.h"

namespace trailkeep::trail {

using Strings = std::vector<std::string>;
using Layout = NewChange::Layout;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

inline const Instant kCommitTime{std::chrono::microseconds(1700000000028000)};

// The code and the text of the Error that `action` throws, as in "[trail-damaged] ...".
std::string error_of(const std::function<void()>& action);
// Matches that by its code, and by the start of its text.
inline auto is_error(ErrorCode code, const std::string& start = "") {
  return StartsWith(with_code(Error(code, start)));
}

// Each column that the image carries, by name, as `dump --json` spells its value.
std::map<std::string, std::string> decode_image(const TableDef& table, const Image& image,
                                                const DecodeOptions& options = {});

// As in "U(1,old)(1,new)": a letter, then the before image, old key and after image that it has.
std::string describe(const Change& change);
// The CSN, then each change.
std::string describe(Reader& reader, const Transaction& transaction);
// Every whole transaction that is there now.
Strings drain(Reader& reader);

std::string gzip(std::string_view bytes);

// A trail in a scratch folder, with a table of an id and a name.
class TrailTest : public ::testing::Test {
 protected:
  std::unique_ptr<Writer> writer(WriterOptions options = {}) const;
  std::unique_ptr<Reader> reader(ReaderOptions options = {}) const;
  std::string path(uint32_t seqno) const { return scratch / fmt::format("tr{:09}", seqno); }
  void overwrite(uint32_t seqno, std::string_view bytes) const;
  void append(uint32_t seqno, std::string_view bytes) const;

  // Begins a transaction and inserts the rows (id, "n").
  void insert(Writer& into, int csn, const std::vector<int>& ids) const;
  void commit(Writer& into, int csn, const std::vector<int>& ids) const;
  // The bytes of file `seqno` of another trail, which `write` fills.
  static std::string file_with(uint32_t seqno, const std::function<void(Writer&)>& write,
                               std::optional<Instant> created = std::nullopt);

  test::Scratch scratch;
  TableDef table{"SHOP.ITEM", {as_key(number_column("ID", 9, 0)), varchar_column("NAME", 100)}};
};

}  // namespace trailkeep::trail
