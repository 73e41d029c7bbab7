// SPDX-License-Identifier: GPL-2.0
// The layout of arch-PEBS records.
#pragma once

#include <cstdint>
#include <vector>

#include "environment.h"
#include "pebs.h"
#include "record.h"

namespace pmu {

// Bits of a counter's CFG_C. A fragment's header uses the same ones for the groups that it holds.
namespace arch {
constexpr uint64_t kAllowInRecord = Bit(35);
constexpr uint64_t kGeneralValues = Bit(36);
constexpr uint64_t kFixedValues = Bit(37);
constexpr uint64_t kMetrics = Bit(38);
constexpr uint64_t kLbr = Bits(41, 40);
constexpr uint64_t kXmm = Bit(49);
constexpr uint64_t kYmmHigh = Bit(50);
constexpr uint64_t kEgprs = Bit(51);
constexpr uint64_t kOpmask = Bit(53);
constexpr uint64_t kZmmHigh = Bit(54);
constexpr uint64_t kHigh16Zmm = Bit(55);
constexpr uint64_t kGprs = Bit(61);
constexpr uint64_t kAux = Bit(62);
constexpr uint64_t kEnable = Bit(63);  // in CFG_C
constexpr uint64_t kBasic = Bit(63);   // in a header
}  // namespace arch

struct ArchRecordRequest {
  uint64_t counters;  // that the record belongs to
  uint64_t groups;    // as in CFG_C
  uint64_t allowed;   // the counters whose values it may hold
};

// One record as it goes to memory: its fragments, and any null records before, among or after them.
std::vector<Qwords> BuildArchRecord(Environment& env, const Sample& sample,
                                    const ArchRecordRequest& request);

}  // namespace pmu
