// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perfregs/registers.h"

namespace perfregs {
namespace {

std::string numbered(const char* prefix, unsigned n) { return prefix + std::to_string(n); }

std::string x86_gpr_name(unsigned n, bool simd_abi) {
  static constexpr std::array kNames = {"ax", "bx",    "cx", "dx", "si", "di", "bp", "sp",
                                        "ip", "flags", "cs", "ss", "ds", "es", "fs", "gs"};
  if (n < x86::kR8) return kNames[n];
  if (n < (simd_abi ? x86::kSsp : x86::kR16)) return numbered("r", n - x86::kR8 + 8);
  if (simd_abi && n == x86::kSsp) return "ssp";
  if (simd_abi && n == x86::kMxcsr) return "mxcsr";
  // Half of an XMM register, asked for without the other half.
  if (!simd_abi && n >= 32) return numbered("xmm", (n - 32) / 2) + (n % 2 == 0 ? "_lo" : "_hi");
  return numbered("reg", n);
}

std::string arm_gpr_name(unsigned n) {
  static constexpr std::array kFromR11 = {"fp", "ip", "sp", "lr", "pc"};
  if (n < 11) return numbered("r", n);
  return n < 16 ? kFromR11[n - 11] : numbered("reg", n);
}

std::string arm64_gpr_name(unsigned n) {
  static constexpr std::array kFromX30 = {"lr", "sp", "pc"};
  constexpr unsigned kVectorGranule = 46;
  if (n < 30) return numbered("x", n);
  if (n < 33) return kFromX30[n - 30];
  return n == kVectorGranule ? "vg" : numbered("reg", n);
}

}  // namespace

std::string RegisterSet::gpr_name(unsigned n) const {
  if (arch == Arch::kX86) return x86_gpr_name(n, simd_abi);
  if (arch == Arch::kArm) return arm_gpr_name(n);
  if (arch == Arch::kArm64) return arm64_gpr_name(n);
  return numbered("reg", n);
}

std::string RegisterSet::vector_name(unsigned n) const {
  if (arch == Arch::kX86 && vector_qwords == 2) return numbered("xmm", n);
  if (arch == Arch::kX86 && vector_qwords == 4) return numbered("ymm", n);
  if (arch == Arch::kX86 && vector_qwords == 8) return numbered("zmm", n);
  return numbered("v", n);
}

std::string RegisterSet::predicate_name(unsigned n) const {
  return numbered(arch == Arch::kX86 ? "k" : "p", n);
}

}  // namespace perfregs
