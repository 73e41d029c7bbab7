// SPDX-License-Identifier: GPL-2.0
// The addresses of the PMU's MSRs. A name without a number is the first of a run.
#pragma once

#include <cstdint>

namespace pmu::msr {

constexpr uint32_t kCounter = 0xc1;
constexpr uint32_t kEventSelect = 0x186;
constexpr uint32_t kOffcore = 0x1a6;
constexpr uint32_t kDebugControl = 0x1d9;
constexpr uint32_t kLastEventFrom = 0x1dd;
constexpr uint32_t kLastEventTo = 0x1de;
constexpr uint32_t kLastEventInfo = 0x1e0;
constexpr uint32_t kFixedCounter = 0x309;
constexpr uint32_t kMetrics = 0x329;
constexpr uint32_t kCapabilities = 0x345;
constexpr uint32_t kFixedControl = 0x38d;
constexpr uint32_t kGlobalStatus = 0x38e;
constexpr uint32_t kGlobalControl = 0x38f;
constexpr uint32_t kGlobalStatusReset = 0x390;
constexpr uint32_t kGlobalStatusSet = 0x391;
constexpr uint32_t kGlobalInUse = 0x392;
constexpr uint32_t kOffModule = 0x3e0;
constexpr uint32_t kPebsEnable = 0x3f1;
constexpr uint32_t kPebsDataConfig = 0x3f2;
constexpr uint32_t kPebsBase = 0x3f4;
constexpr uint32_t kPebsIndex = 0x3f5;
constexpr uint32_t kLoadLatency = 0x3f6;
constexpr uint32_t kFrontend = 0x3f7;
constexpr uint32_t kWideCounter = 0x4c1;
constexpr uint32_t kDsArea = 0x600;
constexpr uint32_t kLbrInfo = 0x1200;
constexpr uint32_t kSnoop = 0x1328;
constexpr uint32_t kLbrControl = 0x14ce;
constexpr uint32_t kLbrDepth = 0x14cf;
constexpr uint32_t kLbrFrom = 0x1500;
constexpr uint32_t kLbrTo = 0x1600;
constexpr uint32_t kCounterBlock = 0x1900;  // version 6: four MSRs for each bit of the bitmap
constexpr uint32_t kAmdLegacySelect = 0xc0010000;
constexpr uint32_t kAmdLegacyCounter = 0xc0010004;
constexpr uint32_t kAmdCore = 0xc0010200;  // select and counter alternate

// The length of the runs at kCounter, kEventSelect and kWideCounter.
constexpr uint32_t kLegacyCounters = 10;

constexpr bool InRun(uint32_t address, uint32_t first, uint32_t count) {
  return address - first < count;
}

// Whether this is a PMU MSR on any CPU. A profile that lacks it faults.
bool BelongsToPmu(uint32_t address);

}  // namespace pmu::msr
