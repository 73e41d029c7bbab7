// SPDX-License-Identifier: GPL-2.0
// x86 registers as `perf record --intr-regs` names them. The names of single registers come from
// the library's table.
#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "perfregs/registers.h"

namespace perfregs::cli {

enum RegisterClass : size_t { kGprs, kXmm, kYmm, kZmm, kOpmask, kEgprs, kSsp, kRegisterClasses };

constexpr std::array<const char*, kRegisterClasses> kRegisterClassNames = {
    "gpr", "xmm", "ymm", "zmm", "opmask", "egpr", "ssp"};

// The narrowest class whose registers hold that many qwords.
constexpr RegisterClass vector_class(unsigned qwords) {
  return qwords > 4 ? kZmm : qwords > 2 ? kYmm : kXmm;
}

// The names of `count` GPRs, from perf's number `first` on, with commas between them.
inline std::string gpr_list(x86::Gpr first, unsigned count) {
  const RegisterSet set = {.arch = Arch::kX86, .simd_abi = true};
  std::string list = set.gpr_name(first);
  for (unsigned n = 1; n < count; ++n) list += "," + set.gpr_name(first + n);
  return list;
}

}  // namespace perfregs::cli
