// SPDX-License-Identifier: GPL-2.0
// Adaptive PEBS, formats 4 and 6: records go to a buffer that the debug store (DS) area describes.
#pragma once

#include "environment.h"
#include "pebs.h"
#include "profile.h"
#include "record.h"

namespace pmu {

constexpr uint64_t kStatusDsBuffer = Bit(62);

class AdaptivePebs final : public Pebs {
 public:
  // The PMU's registers that are not PEBS's own, but that it obeys.
  struct Controls {
    uint64_t ds_area = 0;
    uint64_t adaptive_counters = 0;  // those whose records have more than the basic group
  };

  AdaptivePebs(Environment& env, const IntelCore& core, const Controls& controls)
      : env_(env),
        counters_(core.PebsCounters()),
        format_6_(core.PebsFormat() == 6),
        controls_(controls) {}

  std::optional<uint64_t> ReadMsr(uint32_t address) const override;
  bool WriteMsr(uint32_t address, uint64_t value) override;
  uint64_t EnabledCounters() const override { return enabled_; }
  uint64_t WriteRecord(const Sample& sample, uint64_t counters) override;
  uint64_t ReloadValue(unsigned counter) const override;

 private:
  uint64_t ValidDataConfig() const;
  Qwords BuildRecord(const Sample& sample, uint64_t counters) const;
  void Corrupt(Qwords& record);

  Environment& env_;
  uint64_t counters_;
  bool format_6_;
  const Controls& controls_;
  uint64_t enabled_ = 0;
  uint64_t data_config_ = 0;
};

}  // namespace pmu
