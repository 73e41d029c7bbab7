// SPDX-License-Identifier: GPL-2.0
// Counts the instructions of PMI handlers, from the NMI's delivery to the IRET that ends it.
#pragma once

#include <cstdint>
#include <optional>

#include "pmu-model.h"
#include "profile.h"

namespace pmu {

class HandlerCost {
 public:
  // Where a guest reads the totals. CPUID needs neither privilege nor a driver.
  static constexpr uint32_t kLeaf = 0x4f000000;

  void PmiRaised() { pmi_raised_ = true; }

  void NmiDelivered(uint64_t interrupted_ip) {
    if (pmi_raised_ && !InHandler()) return_ip_ = interrupted_ip;
    pmi_raised_ = false;
  }

  void Retire(uint32_t count, const pmu_model_instruction* last) {
    if (!InHandler()) return;
    instructions_ += count;
    // The IRET of a fault inside the handler goes elsewhere.
    if (last != nullptr && last->branch == PMU_MODEL_BRANCH_IRET && last->next_ip == return_ip_) {
      return_ip_.reset();
      handlers_++;
    }
  }

  void StateSaved(uint64_t components) {
    if (!InHandler()) return;
    saves_++;
    last_components_ = components;
  }

  void MsrRead() { msr_reads_ += InHandler() ? 1 : 0; }
  void MsrWritten() { msr_writes_ += InHandler() ? 1 : 0; }
  void CounterRead() { counter_reads_ += InHandler() ? 1 : 0; }

  bool InHandler() const { return return_ip_.has_value(); }

  Leaf Totals(uint32_t subleaf) const {
    if (subleaf == 1) return {saves_, last_components_};
    if (subleaf == 2) return {msr_reads_, msr_writes_, counter_reads_};
    return {static_cast<uint32_t>(instructions_), static_cast<uint32_t>(instructions_ >> 32),
            static_cast<uint32_t>(handlers_), static_cast<uint32_t>(handlers_ >> 32)};
  }

 private:
  bool pmi_raised_ = false;
  std::optional<uint64_t> return_ip_;
  uint64_t instructions_ = 0;
  uint64_t handlers_ = 0;
  uint32_t saves_ = 0;
  uint32_t last_components_ = 0;
  uint32_t msr_reads_ = 0;
  uint32_t msr_writes_ = 0;
  uint32_t counter_reads_ = 0;
};

}  // namespace pmu
