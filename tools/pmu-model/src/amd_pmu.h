// SPDX-License-Identifier: GPL-2.0
// AMD's six core counters as of Zen 3: no global control or status, no IBS.
#pragma once

#include <array>

#include "pmu.h"

namespace pmu {

class AmdPmu final : public Pmu {
 public:
  std::optional<uint64_t> ReadMsr(uint32_t address) const override;
  bool WriteMsr(uint32_t address, uint64_t value) override;
  std::optional<uint64_t> Rdpmc(uint32_t ecx) const override;
  pmu_model_demand Demand(Ring ring) const override { return counters_.Demand(ring); }
  bool Retire(Ring ring, uint32_t count, const pmu_model_instruction* last) override;
  void SetGuestMode(bool in_guest) override;

  static constexpr unsigned kCounters = 6;

 private:
  void Program(unsigned counter);

  Counters counters_;
  std::array<uint64_t, kCounters> selects_{};
  bool in_guest_ = false;
};

}  // namespace pmu
