// SPDX-License-Identifier: GPL-2.0
// Counts are exact.
#include <sys/mman.h>

#include <system_error>

#include "event.h"
#include "machine.h"

namespace {

ON_LAST_TWO_CPUS(Counting);
ON_LAST_TWO_CPUS(IntelCounting);

perf_event_attr Software(uint64_t config, uint64_t period = 0) {
  perf_event_attr attr = {};
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = config;
  attr.sample_period = period;
  return attr;
}

// Memory that faults when it is first touched.
void* FreshPages(size_t count) {
  return mmap(nullptr, count * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

// Returns how many of the software event `disturbance` came with the workload's instructions.
uint64_t ExpectInstructions(uint64_t expected, uint64_t disturbance, Workload* workload,
                            uint64_t iterations, void* data) {
  const Event instructions(Counted(kInstructions));
  const Event disturbances(Software(disturbance), &instructions);
  instructions.Run(workload, iterations, data);
  EXPECT_EQ(instructions.Count(), expected + kMeasureOverhead);
  return disturbances.Count();
}

TEST_P(Counting, InstructionsAndCyclesOfALoop) {
  const Event instructions(Counted(kInstructions));
  const Event cycles(Counted(IsAmd() ? 0x76 : 0x3c), &instructions);
  instructions.Run(Spin, 1000000);
  EXPECT_EQ(instructions.Count(), 2000000 + kMeasureOverhead);
  EXPECT_EQ(cycles.Count(), instructions.Count());
}

TEST_P(Counting, AcrossPageFaults) {
  EXPECT_GE(
      ExpectInstructions(4 * 100, PERF_COUNT_SW_PAGE_FAULTS, TouchPages, 100, FreshPages(100)),
      100U);
}

TEST_P(Counting, ARepeatedStringInstructionIsOne) {
  EXPECT_GE(ExpectInstructions(4, PERF_COUNT_SW_PAGE_FAULTS, CopyBytes, 50 * 4096, FreshPages(100)),
            100U);
}

TEST_P(Counting, AcrossContextSwitches) {
  timespec pause = {0, 10000000};
  EXPECT_GE(ExpectInstructions(7 * 10, PERF_COUNT_SW_CONTEXT_SWITCHES, Sleep, 10, &pause), 1U);
}

TEST_P(Counting, AcrossTimerInterruptsAndPmis) {
  constexpr uint64_t kIterations = 20000000;
  const Event instructions(Counted(kInstructions));
  const Event timer(Software(PERF_COUNT_SW_CPU_CLOCK, 1000000), &instructions);
  const Event sampler(Sampled(kInstructions, 1000003, 0), &instructions);
  instructions.Run(Spin, kIterations);
  EXPECT_EQ(instructions.Count(), 2 * kIterations + kMeasureOverhead);
  EXPECT_EQ(sampler.Count(), instructions.Count());
  EXPECT_GT(timer.Samples().size(), 0U);
  EXPECT_GT(sampler.Samples().size(), 30U);
}

TEST_P(Counting, BranchesLoadsAndStores) {
  constexpr uint64_t kIterations = 1000;
  const Event branches(Counted(IsAmd() ? 0xc2 : 0xc4));
  const Event loads(Counted(IsAmd() ? 0x129 : kLoads), &branches);
  const Event stores(Counted(IsAmd() ? 0x229 : kStores), &branches);
  branches.Run(Walk, kIterations, FreshPages(4));
  // Calls store and returns load. Measure() adds a call, a return and a system call.
  EXPECT_EQ(branches.Count(), 5 * kIterations + 3);
  EXPECT_EQ(loads.Count(), 3 * kIterations + 1);
  EXPECT_EQ(stores.Count(), 3 * kIterations + 1);
}

TEST_P(Counting, RdpmcSeesEveryInstruction) {
  const Event instructions(Counted(kInstructions));
  instructions.Enable();
  const auto measure = [&](uint64_t iterations) {
    const uint64_t before = instructions.Rdpmc();
    Spin(iterations, nullptr);
    return instructions.Rdpmc() - before;
  };
  EXPECT_EQ(measure(1001) - measure(1), 2000U);
}

TEST_P(IntelCounting, NearCalls) {
  const Event calls(Counted(HasArchPebs() ? 0x30c4 : 0x02c4));
  calls.Run(Walk, 1000, FreshPages(4));
  EXPECT_EQ(calls.Count(), 2001U);
}

TEST_P(IntelCounting, TheRingsAddUp) {
  perf_event_attr attr = Counted(kInstructions);
  const Event user(attr);
  attr.exclude_kernel = 0;
  const Event both(attr, &user);
  attr.exclude_user = 1;
  const Event kernel(attr, &user);
  user.Run(TouchPages, 20, FreshPages(20));
  EXPECT_EQ(user.Count(), 4 * 20 + kMeasureOverhead);
  EXPECT_GT(kernel.Count(), 20U * 100);
  EXPECT_EQ(user.Count() + kernel.Count(), both.Count());
}

TEST(NoPmu, OnlySoftwareEventsOpen) {
  EXPECT_THROW(Event(Counted(kInstructions)), std::system_error);
  const Event faults(Software(PERF_COUNT_SW_PAGE_FAULTS));
  faults.Run(TouchPages, 10, FreshPages(10));
  EXPECT_GE(faults.Count(), 10U);
}

}  // namespace
