// SPDX-License-Identifier: GPL-2.0
// What counters can count. Every instruction takes one cycle.
#pragma once

#include <cstdint>

#include "pmu-model.h"
#include "profile.h"

namespace pmu {

// Top-down accounting: of each cycle's slots, one retires and the rest wait for the back end.
constexpr uint8_t kSlotsPerCycle = 8;

// A kind of branch beyond enum pmu_model_branch, which leaves its CONDITIONAL to forward ones.
constexpr unsigned kTakenBackward = 15;

// How much each instruction adds to a counter. The default counts nothing.
struct Event {
  uint16_t branches = 0;  // the kinds of branch that match, one bit for each enum pmu_model_branch
  bool loads = false;     // whether loads match
  bool stores = false;
  uint8_t per_match = 0;
  uint8_t per_other = 0;

  bool Matches(const pmu_model_instruction& insn) const {
    const bool backward = insn.branch == PMU_MODEL_BRANCH_CONDITIONAL && insn.next_ip <= insn.ip;
    return Has(branches, backward ? kTakenBackward : insn.branch) || (loads && insn.loads) ||
           (stores && insn.stores);
  }
};

// These take a whole event select, whose counter mask and invert fields also apply.
Event IntelEvent(uint64_t select, const IntelCore& core);
Event AmdEvent(uint64_t select);

Event IntelFixedEvent(unsigned number);

}  // namespace pmu
