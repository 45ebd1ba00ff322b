// Reads a trail and decodes every value of every change, with no target.
// usage: bench_decode PREFIX      prints: CHANGES SECONDS
#include <chrono>
#include <map>

#include "trailkeep/base/error.h"
#include "trailkeep/base/exit_code.h"
#include "trailkeep/trail/reader.h"
#include "trailkeep/trail/row_decoder.h"

namespace trailkeep::trail {
namespace {

uint64_t decode_all(const std::string& trail) {
  Reader reader(real_files(), {.trail = trail});
  std::map<const TableDef*, RowDecoder> decoders;
  Arena arena;
  std::vector<Value> row;
  uint64_t changes = 0;
  while (reader.next_transaction()) {
    while (const Change* change = reader.next_change()) {
      if (!change->table) continue;
      auto decoder = decoders.find(change->table);
      if (decoder == decoders.end()) {
        const size_t columns = change->table->columns.size();
        const std::vector uses(columns, RowDecoder::Use::Value);
        row.resize(std::max(row.size(), columns));
        decoder = decoders.try_emplace(change->table, *change->table, uses, DecodeOptions()).first;
      }
      arena.clear();
      for (const std::optional<Image>* image : {&change->before, &change->old_key, &change->after}) {
        if (*image) decoder->second.decode(**image, row, arena);
      }
      ++changes;
    }
  }
  if (!reader.found_a_file()) fail(errors::kTrailMissing, "no trail at {}", trail);
  return changes;
}

}  // namespace
}  // namespace trailkeep::trail

int main(int argc, char** argv) {
  using namespace trailkeep;
  try {
    if (argc != 2) fail(errors::kUsage, "usage: bench_decode PREFIX");
    const auto start = std::chrono::steady_clock::now();
    const uint64_t changes = trail::decode_all(argv[1]);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    fmt::print("{} {:.4f}\n", changes, elapsed.count());
    return 0;
  } catch (const Error& error) {
    std::fputs(error.what(), stderr);
    std::fputc('\n', stderr);
    return static_cast<int>(exit_code_of(error.category()));
  }
}
