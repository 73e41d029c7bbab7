// SPDX-License-Identifier: GPL-2.0
#include "msr.h"

#include <array>

namespace pmu::msr {
namespace {

struct Run {
  uint32_t first;
  uint32_t count;
};

constexpr auto kRuns = std::to_array<Run>({
    {kCounter, kLegacyCounters},
    {kEventSelect, kLegacyCounters},
    {kOffcore, 2},
    {kLastEventFrom, 2},
    {kLastEventInfo, 1},
    {kFixedCounter, 8},
    {kMetrics, 1},
    {kCapabilities, 1},
    {kFixedControl, 6},
    {kOffModule, 4},
    {kPebsEnable, 2},
    {kPebsBase, 4},
    {kWideCounter, kLegacyCounters},
    {kDsArea, 1},
    {kLbrInfo, 64},
    {kSnoop, 2},
    {kLbrControl, 2},
    {kLbrFrom, 64},
    {kLbrTo, 64},
    {kCounterBlock, 256},
    {kAmdLegacySelect, 8},
    {kAmdCore, 12},
    // No profile has these: the model-specific LBRs, and AMD's global counter controls.
    {0x1c8, 2},
    {0x680, 32},
    {0x6c0, 32},
    {0xdc0, 32},
    {0xc0000300, 4},
});

}  // namespace

bool BelongsToPmu(uint32_t address) {
  for (const Run& run : kRuns) {
    if (InRun(address, run.first, run.count)) return true;
  }
  return false;
}

}  // namespace pmu::msr
