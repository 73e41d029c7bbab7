// SPDX-License-Identifier: GPL-2.0
// Architectural PEBS: each counter picks its groups, and MSRs describe a physical buffer.
#pragma once

#include <array>

#include "environment.h"
#include "pebs.h"
#include "profile.h"

namespace pmu {

constexpr uint64_t kStatusArchPebs = Bit(54);

class ArchPebs final : public Pebs {
 public:
  ArchPebs(Environment& env, const IntelCore& core) : env_(env), core_(core) {}

  std::optional<uint64_t> ReadMsr(uint32_t address) const override;
  bool WriteMsr(uint32_t address, uint64_t value) override;
  uint64_t EnabledCounters() const override;
  uint64_t WriteRecord(const Sample& sample, uint64_t counters) override;
  uint64_t ReloadValue(unsigned counter) const override;

 private:
  // The counter whose CFG_C this is, if it has one.
  std::optional<unsigned> CounterOf(uint32_t address) const;
  uint64_t CountersWith(uint64_t config_bit) const;
  bool WriteBase(uint64_t value);
  bool WriteConfig(unsigned counter, uint64_t value);
  uint64_t GroupsFor(uint64_t counters) const;
  bool PassesThreshold(uint64_t offset) const;

  Environment& env_;
  const IntelCore& core_;
  uint64_t base_ = 0;
  uint64_t index_ = 0;
  std::array<uint64_t, kMaxCounters> configs_{};
};

}  // namespace pmu
