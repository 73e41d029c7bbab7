// SPDX-License-Identifier: GPL-2.0
// What the two PEBS formats have in common, as the rest of the PMU sees them.
#pragma once

#include <cstdint>
#include <optional>

#include "counters.h"
#include "lbr.h"
#include "pmu-model.h"

namespace pmu {

// The machine just after the instruction that caused a record.
struct Sample {
  const pmu_model_instruction& insn;
  const Counters& counters;  // not yet reloaded
  const Lbr& lbr;
  uint64_t tsc;
  uint64_t metrics;
  uint64_t load_latency_threshold;
  pmu_model_registers registers;
};

class Pebs {
 public:
  virtual ~Pebs() = default;

  virtual std::optional<uint64_t> ReadMsr(uint32_t address) const = 0;
  virtual bool WriteMsr(uint32_t address, uint64_t value) = 0;

  // The bitmap of the counters whose overflow causes a record.
  virtual uint64_t EnabledCounters() const = 0;
  // Writes one record for all of `counters`. Returns the bit of the global status that asks for the
  // buffer to be drained, or 0.
  virtual uint64_t WriteRecord(const Sample& sample, uint64_t counters) = 0;
  // What a counter goes on from after its record.
  virtual uint64_t ReloadValue(unsigned counter) const = 0;
};

}  // namespace pmu
