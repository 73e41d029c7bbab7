// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The registers that an event asks for, and those that a sample holds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace perfregs {

namespace detail {
class SampleParser;
}

// The architecture of the recorded machine. kX86 covers i386 and x86-64.
enum class Arch { kUnknown, kX86, kArm, kArm64 };

// The bits of sample_regs_intr and sample_regs_user on x86.
namespace x86 {
enum Gpr : unsigned {
  kAx,
  kBx,
  kCx,
  kDx,
  kSi,
  kDi,
  kBp,
  kSp,
  kIp,
  kFlags,
  kCs,
  kSs,
  kDs,
  kEs,
  kFs,
  kGs,
  kR8,        // R9 to R15 follow
  kR16 = 24,  // R17 to R31 follow
  kSsp = 40,
  kMxcsr = 63,  // only with RegisterSet::simd_abi; without it, this bit is half of XMM15
};
}  // namespace x86

// What an event asks for on one side, intr or user. The old way to ask for XMM registers, as pairs
// of bits in the GPR mask, appears here as vectors of two qwords.
struct RegisterSet {
  Arch arch = Arch::kUnknown;
  bool requested = false;   // the side's PERF_SAMPLE_REGS_* bit
  bool simd_abi = false;    // sample_simd_regs_enabled
  uint64_t gprs = 0;        // bit n: GPR n in perf's numbering
  uint64_t vectors = 0;     // bit n: vector register n
  uint32_t predicates = 0;  // bit n: predicate register n
  unsigned vector_qwords = 0;
  unsigned predicate_qwords = 0;

  // Where each register sits among its kind in a sample.
  std::array<uint8_t, 64> gpr_slot{};
  std::array<uint8_t, 64> vector_slot{};
  std::array<uint8_t, 32> predicate_slot{};

  // Lower-case names: "ax", "r16", "ssp", "mxcsr"; "zmm31"; "k1".
  std::string gpr_name(unsigned n) const;
  std::string vector_name(unsigned n) const;
  std::string predicate_name(unsigned n) const;
};

// One side's registers in a sample: a view, valid as long as the sample is.
class Registers {
 public:
  // What the event asked for.
  const RegisterSet& set() const { return *set_; }

  // False if the side was not requested, or if the kernel had nothing to give (abi 0).
  bool collected() const { return abi_ != 0; }
  // PERF_SAMPLE_REGS_ABI_* flags: 1 for a 32-bit task, 2 for a 64-bit one, 4 for the SIMD block.
  unsigned abi() const { return abi_; }

  std::optional<uint64_t> gpr(unsigned n) const {
    if (!collected() || !has(set_->gprs, n)) return std::nullopt;
    return gprs_[set_->gpr_slot[n]];
  }

  // Unlike gpr(x86::kMxcsr), never takes half of an old-style XMM15 for it.
  std::optional<uint32_t> mxcsr() const {
    if (!collected() || !set_->simd_abi || set_->arch != Arch::kX86) return std::nullopt;
    return gpr(x86::kMxcsr);
  }

  // Least significant qword first; empty if not collected. A narrowed sample holds fewer qwords
  // than set().vector_qwords, and the ones left out are zero.
  std::span<const uint64_t> vector(unsigned n) const {
    if (!collected() || !has(set_->vectors, n) || set_->vector_slot[n] >= vector_count_) return {};
    return {vectors_ + set_->vector_slot[n] * vector_stride_, vector_qwords_};
  }

  // The low 64 bits, which on x86 are the whole register.
  std::optional<uint64_t> predicate(unsigned n) const {
    if (!collected() || !has(set_->predicates, n) || set_->predicate_slot[n] >= predicate_count_) {
      return std::nullopt;
    }
    return predicates_[set_->predicate_slot[n] * predicate_qwords_];
  }

 private:
  friend class detail::SampleParser;

  static bool has(uint64_t mask, unsigned n) { return n < 64 && (mask >> n & 1) != 0; }

  const RegisterSet* set_ = nullptr;
  const uint64_t* gprs_ = nullptr;
  const uint64_t* vectors_ = nullptr;
  const uint64_t* predicates_ = nullptr;
  unsigned abi_ = 0;
  unsigned vector_count_ = 0;
  unsigned vector_stride_ = 0;
  unsigned vector_qwords_ = 0;
  unsigned predicate_count_ = 0;
  unsigned predicate_qwords_ = 0;
};

}  // namespace perfregs
