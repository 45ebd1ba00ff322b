#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trailkeep/trail/change.h"
#include "trailkeep/value/bad_characters.h"
#include "trailkeep/value/value.h"

namespace trailkeep::trail {

struct DecodeOptions {
  // The database's character set, by GoldenGate's, Oracle's or ICU's name: for a trail that states none, or
  // for every trail if `override_charset`.
  std::string charset;
  bool override_charset = false;
  BadCharacterPolicy bad_characters;
};

// Whether DecodeOptions::charset may have this name.
bool is_known_charset(std::string_view name);

// One entry of an image.
struct Cell {
  uint16_t column = 0;
  bool null = false;
  std::string_view bytes;  // after the null indicator
};

// The entries of an image, which need no definition. Throws Error(Data) if it is damaged or encrypted.
std::vector<Cell> split_cells(const Image& image);

// Turns the images of one table into values.
class RowDecoder {
 public:
  enum class Use : uint8_t {
    Skip,  // left absent, whatever its bytes
    Value,
    RawText,  // text as Bytes, in the source's character set
  };

  // One Use for each column. `table` must outlive it. Throws Error(Config) for an unknown character set.
  RowDecoder(const TableDef& table, std::vector<Use> uses, const DecodeOptions& options);
  RowDecoder(RowDecoder&&) noexcept;
  ~RowDecoder();

  // Sets the columns that the image carries and leaves the rest of `row` alone, so one image can be laid
  // over another. Values point into the image or into `arena`. Text is never trimmed. A time in a named
  // region, and those of value/far_time.h, come as Text.
  //
  // Throws a RowError that names the column for a bad value (BadCharacter for one of those), and
  // Error(Data) for a damaged or encrypted image or a type that is not supported.
  void decode(const Image& image, std::span<Value> row, Arena& arena);

  // The value of one entry, whatever its column's Use. Throws as decode() does.
  Value decode(const Cell& cell, ByteOrder order, Arena& arena);

  // Values that the bad character policy has changed since the last call.
  uint64_t take_replacements();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace trailkeep::trail
