// SPDX-License-Identifier: GPL-2.0
// A bank of 48-bit counters, the same for every vendor.
#pragma once

#include <array>
#include <cstdint>

#include "bits.h"
#include "events.h"
#include "pmu-model.h"

namespace pmu {

constexpr uint64_t kCounterBits = Bits(47, 0);

// Privilege filters tell ring 0 from the rest, and no more.
enum Ring : unsigned { kKernel, kUser };
constexpr Ring RingOf(unsigned cpl) { return cpl == 0 ? kKernel : kUser; }

constexpr pmu_model_demand kNoDemand = {0, PMU_MODEL_MAX_BUDGET};

class Counters {
 public:
  // Counter bitmaps.
  struct Outcome {
    uint64_t overflowed = 0;
    uint64_t alarmed = 0;
  };

  uint64_t Value(unsigned counter) const { return counters_[counter].value; }
  // Also cancels the counter's alarm.
  void SetValue(unsigned counter, uint64_t value);

  void Program(unsigned counter, const Event& event, bool in_kernel, bool in_user);
  const Event& EventOf(unsigned counter) const { return counters_[counter].event; }

  // Counters outside this bitmap stand still, however they are programmed.
  void SetGate(uint64_t counters) { gate_ = counters; }

  // Has Count() report the counter once more, when it reaches a value above its present one.
  void SetAlarm(unsigned counter, uint64_t value) { counters_[counter].alarm = value; }

  Outcome Count(Ring ring, uint32_t instructions, const pmu_model_instruction* last);
  pmu_model_demand Demand(Ring ring) const;

 private:
  struct Counter {
    uint64_t value = 0;
    uint64_t alarm = 0;  // 0: none
    Event event;
  };

  std::array<Counter, kMaxCounters> counters_{};
  std::array<uint64_t, 2> enabled_{};  // by ring
  uint64_t gate_ = ~uint64_t{0};
};

}  // namespace pmu
