// SPDX-License-Identifier: GPL-2.0
// Loops in assembly, so that the tests know every instruction that runs.
#pragma once

#include <array>
#include <cstdint>

extern "C" {

using Workload = void(uint64_t iterations, void* data);

// Enables an event's group, calls a workload, and disables the group.
void Measure(uint64_t iterations, void* data, Workload* workload, int event_fd);

Workload Spin;        // 2 instructions an iteration
Workload TouchPages;  // 4: stores to one page of `data` after the other
Workload Sleep;       // 7: nanosleep() for the timespec at `data`
Workload CopyBytes;   // 4 in all: one REP MOVSB to `data` from the bytes that follow it

// Loads XMM0-15 from `data` and R8-R11 with their numbers. Then it counts its iterations, from 1,
// in RAX and in the low half of XMM3.
Workload Step;
// The addresses of the instructions in its loop: the first sets RAX, the second XMM3.
extern const std::array<uint64_t, 4> kStepLoop;

// Clears every vector register, then spins.
Workload SpinWithoutVectors;

// Each iteration calls Outer, which calls Inner, which copies (RSI) to 8(RSI). RSI starts at `data`
// and grows by 16.
Workload Walk;
struct Jump {
  uint64_t from;
  uint64_t to;
  bool operator==(const Jump&) const = default;
};
// An iteration's branches: the two calls, the two returns, and the one back to its start.
extern const std::array<Jump, 5> kWalkBranches;
extern const uint64_t kWalkLoad;
extern const uint64_t kWalkStore;

}  // extern "C"

// User instructions that Measure() runs with the event on: before the workload's first, and in all,
// the workload's RET included.
constexpr uint64_t kMeasureLead = 3;
constexpr uint64_t kMeasureOverhead = kMeasureLead + 6;

constexpr uint64_t kStepPrologue = 21;
constexpr uint64_t kWalkInstructions = 9;
