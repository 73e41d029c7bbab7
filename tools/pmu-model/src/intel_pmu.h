// SPDX-License-Identifier: GPL-2.0
// Intel's core PMU, versions 5 and 6. intel_msrs.cc has its registers, intel_pmu.cc its behaviour.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "adaptive_pebs.h"
#include "environment.h"
#include "lbr.h"
#include "pebs.h"
#include "pmu.h"
#include "profile.h"

namespace pmu {

class IntelPmu final : public Pmu {
 public:
  IntelPmu(Environment& env, const IntelCore& core);

  std::optional<uint64_t> ReadMsr(uint32_t address) const override;
  bool WriteMsr(uint32_t address, uint64_t value) override;
  std::optional<uint64_t> Rdpmc(uint32_t ecx) const override;
  pmu_model_demand Demand(Ring ring) const override;
  bool Retire(Ring ring, uint32_t count, const pmu_model_instruction* last) override;
  void Interrupt(uint64_t from_ip, Ring from, uint64_t to_ip, Ring to) override;
  void ReceiveInit() override;
  Lbr* lbr() override { return &lbr_; }

 private:
  // IA32_PERF_GLOBAL_STATUS.
  static constexpr uint64_t kLbrFrozen = Bit(58);
  static constexpr uint64_t kCountersFrozen = Bit(59);
  // IA32_DEBUGCTL.
  static constexpr uint64_t kFreezeLbrOnPmi = Bit(11);
  static constexpr uint64_t kFreezeCountersOnPmi = Bit(12);

  struct CounterMsr {
    enum Kind { kValue, kNarrowValue, kSelect, kReloadTriggers } kind;
    unsigned counter;
  };

  std::optional<CounterMsr> DecodeCounterMsr(uint32_t address) const;
  uint64_t ReadCounterMsr(CounterMsr reg) const;
  bool WriteCounterMsr(CounterMsr reg, uint64_t value);
  bool WriteEventSelect(unsigned counter, uint64_t value);
  bool WriteFixedControl(uint64_t value);
  bool StoreMsr(uint32_t address, uint64_t value);
  std::optional<size_t> FindExtraMsr(uint32_t address) const;
  uint64_t StatusBits() const;
  uint64_t InUse() const;
  uint64_t Metrics() const;

  // Starts and stops the counters and the LBRs as the global control and status say.
  void ApplyGlobalState();
  Counters::Outcome CountAndLog(Ring ring, uint32_t count, const pmu_model_instruction* last);
  bool HandleOverflows(Counters::Outcome outcome, const pmu_model_instruction& insn);
  bool WriteRecords(uint64_t counters, const pmu_model_instruction& insn);

  Environment& env_;
  const IntelCore& core_;
  Counters counters_;
  Lbr lbr_;
  AdaptivePebs::Controls pebs_controls_;
  std::unique_ptr<Pebs> pebs_;

  std::array<uint64_t, kFirstFixed> selects_{};
  std::array<uint64_t, kMaxCounters> reload_triggers_{};  // CFG_B
  std::vector<uint64_t> extra_values_;                    // parallel to core_.extra_msrs
  uint64_t fixed_control_ = 0;
  uint64_t global_control_;
  uint64_t status_ = 0;
  uint64_t debug_control_ = 0;
  uint64_t written_metrics_ = 0;

  // Counter bitmaps that follow from the event selects and the fixed control.
  uint64_t interrupting_ = 0;
  uint64_t logged_in_lbr_ = 0;
};

}  // namespace pmu
