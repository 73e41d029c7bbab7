// SPDX-License-Identifier: GPL-2.0
// The part of the model that differs by vendor. By itself it is a CPU without a PMU.
#pragma once

#include <cstdint>
#include <optional>

#include "counters.h"
#include "pmu-model.h"

namespace pmu {

class Lbr;

class Pmu {
 public:
  virtual ~Pmu() = default;

  // No value, or false, means that the access faults.
  virtual std::optional<uint64_t> ReadMsr(uint32_t /*address*/) const { return std::nullopt; }
  virtual bool WriteMsr(uint32_t /*address*/, uint64_t /*value*/) { return false; }
  virtual std::optional<uint64_t> Rdpmc(uint32_t /*ecx*/) const { return std::nullopt; }

  virtual pmu_model_demand Demand(Ring /*ring*/) const { return kNoDemand; }
  // Returns whether the PMU asks for the PMI.
  virtual bool Retire(Ring /*ring*/, uint32_t /*count*/, const pmu_model_instruction* /*last*/) {
    return false;
  }
  virtual void Interrupt(uint64_t /*from_ip*/, Ring /*from*/, uint64_t /*to_ip*/, Ring /*to*/) {}
  virtual void ReceiveInit() {}
  virtual void SetGuestMode(bool /*in_guest*/) {}

  virtual Lbr* lbr() { return nullptr; }
};

}  // namespace pmu
