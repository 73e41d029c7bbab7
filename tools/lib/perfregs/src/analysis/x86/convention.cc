// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The System V calling conventions of x86.
#include "analysis/lanes.h"
#include "analysis/x86/x86.h"

namespace perfregs::detail::x86 {

CallingConvention calling_convention(bool is_64_bit) {
  CallingConvention convention;
  convention.data_registers = low_bits(kSp);
  // 32-bit code passes everything on the stack.
  if (!is_64_bit) return convention;
  convention.data_registers |= low_bits(kSsp) & ~low_bits(kR8);
  convention.integer_arguments = {kDi, kSi, kDx, kCx, kR8, kR8 + 1};
  convention.float_arguments = 8;

  const auto number = [&](RegisterFile file, unsigned n) {
    convention.dwarf_registers.emplace_back(RegisterId{file, static_cast<uint8_t>(n)});
  };
  for (const unsigned n : {kAx, kDx, kCx, kBx, kSi, kDi, kBp, kSp}) number(RegisterFile::kGpr, n);
  for (unsigned n = 0; n < 8; ++n) number(RegisterFile::kGpr, kR8 + n);
  convention.dwarf_registers.emplace_back();  // the return address
  for (unsigned n = 0; n < 16; ++n) number(RegisterFile::kVector, n);
  return convention;
}

}  // namespace perfregs::detail::x86
