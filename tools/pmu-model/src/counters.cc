// SPDX-License-Identifier: GPL-2.0
#include "counters.h"

#include <algorithm>

namespace pmu {

void Counters::SetValue(unsigned counter, uint64_t value) {
  counters_[counter].value = value & kCounterBits;
  counters_[counter].alarm = 0;
}

void Counters::Program(unsigned counter, const Event& event, bool in_kernel, bool in_user) {
  counters_[counter].event = event;
  for (uint64_t& enabled : enabled_) enabled &= ~Bit(counter);
  if (in_kernel) enabled_[kKernel] |= Bit(counter);
  if (in_user) enabled_[kUser] |= Bit(counter);
}

Counters::Outcome Counters::Count(Ring ring, uint32_t instructions,
                                  const pmu_model_instruction* last) {
  Outcome outcome;
  for (const unsigned index : SetBits(enabled_[ring] & gate_)) {
    Counter& counter = counters_[index];
    const Event& event = counter.event;
    const uint64_t matches = last != nullptr && event.Matches(*last) ? 1 : 0;
    counter.value += (instructions - matches) * event.per_other + matches * event.per_match;
    if (counter.value > kCounterBits) {
      counter.value &= kCounterBits;
      outcome.overflowed |= Bit(index);
    } else if (counter.alarm != 0 && counter.value >= counter.alarm) {
      counter.alarm = 0;
      outcome.alarmed |= Bit(index);
    }
  }
  return outcome;
}

pmu_model_demand Counters::Demand(Ring ring) const {
  pmu_model_demand demand = kNoDemand;
  for (const unsigned index : SetBits(enabled_[ring] & gate_)) {
    const Counter& counter = counters_[index];
    const Event& event = counter.event;
    if (event.branches != 0) demand.wants |= PMU_MODEL_WANT_COUNT | PMU_MODEL_WANT_BRANCHES;
    if (event.loads || event.stores) demand.wants |= PMU_MODEL_WANT_COUNT | PMU_MODEL_WANT_MEMORY;
    if (event.per_other == 0) continue;  // Only instructions that are reported anyway move it.
    demand.wants |= PMU_MODEL_WANT_COUNT;
    uint64_t left = (counter.alarm != 0 ? counter.alarm : kCounterBits + 1) - counter.value;
    if (event.per_other > 1) left = (left + event.per_other - 1) / event.per_other;
    demand.budget = std::min<uint64_t>(demand.budget, left);
  }
  return demand;
}

}  // namespace pmu
