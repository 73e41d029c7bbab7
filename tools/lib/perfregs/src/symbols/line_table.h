// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The source line of each address of one compilation unit.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "symbols/range_map.h"

namespace perfregs::detail {

class ElfFile;

// libdw merges the sequences of a unit into one table. The rows of a function that the linker
// discarded, which count up from address 0, are then mixed with those of live code and cannot be
// told from them. This table keeps the sequences apart.
class LineTable {
 public:
  struct Row {
    uint64_t address = 0;
    uint32_t file = 1;  // for dwarf_filesrc()
    uint32_t line = 1;
  };

  // Runs the line number program at the start of `bytes`, as far as it makes sense.
  LineTable(std::span<const uint8_t> bytes, const ElfFile& file);

  const Row* find(uint64_t address) const;

 private:
  class Interpreter;
  struct Sequence {
    size_t first_row;
    size_t rows;
  };

  std::vector<Row> rows_;
  RangeMap<Sequence> sequences_;
};

}  // namespace perfregs::detail
