// SPDX-License-Identifier: GPL-2.0
// The CPUs that the model can be.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "bits.h"
#include "options.h"

namespace pmu {

struct Leaf {
  uint32_t eax = 0;
  uint32_t ebx = 0;
  uint32_t ecx = 0;
  uint32_t edx = 0;
};

// An MSR that refines an event, such as an offcore response filter.
struct ExtraMsr {
  uint32_t address;
  uint64_t valid_bits;
};

// One kind of Intel core. What it can do is read off what it enumerates.
struct IntelCore {
  Leaf perfmon;                  // CPUID 0xA
  uint32_t core_type;            // CPUID 0x1A
  Leaf lbr;                      // CPUID 0x1C
  std::array<Leaf, 6> extended;  // CPUID 0x23
  uint64_t capabilities;         // IA32_PERF_CAPABILITIES
  std::span<const ExtraMsr> extra_msrs;

  unsigned Version() const { return Field(perfmon.eax, 7, 0); }
  bool HasExtendedLeaf() const { return extended[0].eax != 0; }
  bool IsAtom() const { return Field(core_type, 31, 24) == 0x20; }
  unsigned PebsFormat() const { return Field(capabilities, 11, 8); }
  bool HasArchPebs() const { return PebsFormat() == 0xf; }
  bool HasMetrics() const { return Has(capabilities, 15); }
  uint64_t LbrLoggingCounters() const { return Field(lbr.ecx, 19, 16); }
  uint64_t ReloadableCounters() const { return CounterBitmap(extended[2].eax, extended[2].ebx); }
  uint64_t ReloadTriggers() const { return CounterBitmap(extended[2].ecx, extended[2].edx); }

  uint64_t AllCounters() const {
    if (HasExtendedLeaf()) return CounterBitmap(extended[1].eax, extended[1].ebx);
    return CounterBitmap(Bit(Field(perfmon.eax, 15, 8)) - 1, perfmon.ecx);
  }
  uint64_t PebsCounters() const {
    return HasArchPebs() ? CounterBitmap(extended[5].eax, extended[5].ecx) : AllCounters();
  }
  // Before arch-PEBS this was not enumerated: it is the first counter of each kind.
  uint64_t PdistCounters() const {
    return HasArchPebs() ? CounterBitmap(extended[5].ebx, extended[5].edx) : CounterBitmap(1, 1);
  }
};

enum class PmuKind { kNone, kIntel, kAmd };

struct Profile {
  std::string_view name;
  PmuKind kind;
  Signature signature;
  uint32_t max_leaf;
  uint32_t features;                      // enum pmu_model_feature
  std::array<const IntelCore*, 2> cores;  // of the even and the odd CPUs

  bool IsHybrid() const { return cores[0] != cores[1]; }
  // Null without an Intel PMU.
  std::unique_ptr<const IntelCore> MakeCore(unsigned cpu_index, const Options& options) const;
};

// Throws std::invalid_argument, with the valid names in its text.
const Profile& FindProfile(std::string_view name);

}  // namespace pmu
