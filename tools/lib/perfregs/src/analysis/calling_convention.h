// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Which registers carry a function's arguments.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/instruction.h"

namespace perfregs::detail {

class CallingConvention {
 public:
  // `is_64_bit` matters on x86, where 32-bit code passes everything on the stack.
  CallingConvention(Arch arch, bool is_64_bit);

  std::span<const uint8_t> integer_arguments() const { return integer_arguments_; }
  // They are in the vector registers from 0 up.
  unsigned float_arguments() const { return float_arguments_; }
  // The GPRs that hold a program's values: not the IP, the stack pointer, flags or segments.
  uint64_t data_registers() const { return data_registers_; }
  std::optional<RegisterId> from_dwarf(unsigned number) const;

 private:
  Arch arch_;
  std::span<const uint8_t> integer_arguments_;
  unsigned float_arguments_ = 0;
  uint64_t data_registers_ = 0;
};

}  // namespace perfregs::detail
