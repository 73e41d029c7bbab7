// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The registers of a sample that belong to the instruction at its IP.
#pragma once

#include <algorithm>
#include <cstdint>

#include "analysis/instruction.h"
#include "analysis/lanes.h"
#include "perfregs/sample.h"

namespace perfregs::detail {

// From best to worst.
enum class Quality : uint8_t { kExact, kSkidded, kNotCollected };

inline void count(Coverage& coverage, Quality quality) {
  ++(quality == Quality::kExact     ? coverage.exact
     : quality == Quality::kSkidded ? coverage.skidded
                                    : coverage.not_collected);
}

class SampledState {
 public:
  // AMD's IBS marks its IP as exact, but takes the registers from the interrupt that follows.
  SampledState(const Sample& sample, bool exact_ip_means_skid)
      : intr_(sample.intr),
        // In the kernel, the user side is the state of another instruction: the one that entered.
        // It is also only there that Linux writes -1 for registers that it did not save.
        user_(sample.mode == CpuMode::kUser ? sample.user : sample.intr),
        gprs_(sample.exact_ip && exact_ip_means_skid ? Quality::kSkidded : Quality::kExact),
        vectors_(sample.event->allow_skid ? Quality::kSkidded : gprs_) {}

  // Of whichever registers of that kind were asked for.
  Quality gprs() const { return has_gprs(intr_) || has_gprs(user_) ? gprs_ : kAbsent; }
  Quality vectors() const { return has_vectors(intr_) || has_vectors(user_) ? vectors_ : kAbsent; }

  // The side that has the vectors.
  const Registers& vector_side() const { return has_vectors(intr_) ? intr_ : user_; }

  // A GPR or a predicate, cut to the operand's size.
  Quality read(const RegisterUse& use, uint64_t& value) const {
    const bool is_gpr = use.file == RegisterFile::kGpr;
    auto found = is_gpr ? intr_.gpr(use.number) : intr_.predicate(use.number);
    if (!found) found = is_gpr ? user_.gpr(use.number) : user_.predicate(use.number);
    if (!found) return kAbsent;
    value = *found >> use.first_bit & low_bits(use.type.bytes * 8);
    return is_gpr ? gprs_ : vectors_;
  }

  // A vector, with zeros beyond the operand's lanes.
  Quality read(const RegisterUse& use, Vector& value) const {
    const unsigned qwords = (use.bytes() + 7) / 8;
    for (const Registers* side : {&intr_, &user_}) {
      const auto found = side->vector(use.number);
      if (found.empty() || side->set().vector_qwords < qwords) continue;
      const size_t there = std::min<size_t>(qwords, found.size());
      for (size_t n = 0; n < value.size(); ++n) value[n] = n < there ? found[n] : 0;
      value[0] &= low_bits(use.bytes() * 8);
      return vectors_;
    }
    return kAbsent;
  }

 private:
  static constexpr Quality kAbsent = Quality::kNotCollected;

  static bool has_gprs(const Registers& side) { return side.collected() && side.set().gprs != 0; }
  static bool has_vectors(const Registers& side) {
    return side.collected() && !side.vector(std::countr_zero(side.set().vectors)).empty();
  }

  const Registers& intr_;
  const Registers& user_;
  Quality gprs_;
  Quality vectors_;
};

}  // namespace perfregs::detail
