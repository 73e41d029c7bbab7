// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Which registers carry a function's arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/instruction.h"

namespace perfregs::detail {

struct CallingConvention {
  std::vector<uint8_t> integer_arguments;
  // They are in the vector registers from 0 up.
  unsigned float_arguments = 0;
  // The GPRs that hold a program's values: not the IP, the stack pointer, flags or segments.
  uint64_t data_registers = 0;
  // The registers that can hold an argument, indexed by DWARF's number for them.
  std::vector<std::optional<RegisterId>> dwarf_registers;

  std::optional<RegisterId> from_dwarf(unsigned number) const {
    return number < dwarf_registers.size() ? dwarf_registers[number] : std::nullopt;
  }
};

}  // namespace perfregs::detail
