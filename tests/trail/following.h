#pragma once

#include <filesystem>

#include "fixture.h"

namespace trailkeep::trail {

namespace fs = std::filesystem;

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

}  // namespace trailkeep::trail
