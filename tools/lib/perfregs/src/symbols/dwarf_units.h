// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Finds the compilation unit, the function and the line at an address.
#pragma once

#include <elfutils/libdw.h>

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "symbols/dwarf_file.h"
#include "symbols/line_table.h"
#include "symbols/range_map.h"

namespace perfregs::detail {

// A linker leaves the DWARF of the code that it discards in place, at or near address 0. Only a
// range that starts in a section of code is therefore believed.
class DwarfUnits {
 public:
  using Warn = std::function<void(const std::string&)>;

  // Its tables are made when they are first used.
  class Unit {
   public:
    Unit(DwarfUnits& owner, Dwarf_Die die) : owner_(owner), die_(die) {}

    const LineTable::Row* row_at(uint64_t address);
    // Empty if there is none with this number.
    std::string file_name(uint64_t number);
    std::optional<Dwarf_Die> function_at(uint64_t address);

   private:
    void add_functions(Dwarf_Die scope, unsigned depth);

    DwarfUnits& owner_;
    Dwarf_Die die_;  // of a split unit, the skeleton
    std::optional<LineTable> lines_;
    std::optional<RangeMap<Dwarf_Die>> functions_;
  };

  // `dwarf` is that of `file`, and both must outlive this.
  DwarfUnits(const ElfFile& file, const DwarfFile& dwarf, Warn warn);

  Unit* at(uint64_t address);

 private:
  void add_ranges(Dwarf_Die die, RangeMap<Dwarf_Die>& map) const;
  std::optional<Dwarf_Die> listed_unit_at(uint64_t address);
  std::optional<Dwarf_Die> any_unit_at(uint64_t address);
  // The unit itself, or what a skeleton stands for.
  std::optional<Dwarf_Die> full_unit(Dwarf_Die unit);

  const ElfFile& file_;
  const DwarfFile& dwarf_;
  Warn warn_;
  std::span<const uint8_t> line_programs_;
  std::optional<RangeMap<Dwarf_Off>> listed_;  // from .debug_aranges
  std::optional<RangeMap<Dwarf_Die>> all_;
  std::map<const void*, Unit> units_;
  bool missed_split_unit_ = false;
};

}  // namespace perfregs::detail
