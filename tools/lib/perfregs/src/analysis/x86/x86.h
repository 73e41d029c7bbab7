// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// x86, in 32 and 64 bits.
#pragma once

#include "analysis/instruction_set.h"

namespace perfregs::detail::x86 {

// The public register numbers, which this namespace would hide.
using namespace perfregs::x86;

const InstructionSet& instruction_set(bool is_64_bit);
CallingConvention calling_convention(bool is_64_bit);

// `cpuid` is as in Metadata. The answer is at most 256 bits, which is all that advice needs.
Width widest_vectors(const std::string& cpuid);

inline bool has_mxcsr(const RegisterSet& set) {
  return set.arch == Arch::kX86 && set.simd_abi && (set.gprs >> kMxcsr & 1) != 0;
}

inline std::optional<FlushMode> flush_mode(const Sample& sample) {
  constexpr uint32_t kDenormalsAreZero = 1U << 6;
  constexpr uint32_t kFlushToZero = 1U << 15;
  auto mxcsr = sample.user.mxcsr();
  if (!mxcsr) mxcsr = sample.intr.mxcsr();
  if (!mxcsr) return std::nullopt;
  return FlushMode{(*mxcsr & kFlushToZero) != 0, (*mxcsr & kDenormalsAreZero) != 0};
}

}  // namespace perfregs::detail::x86
