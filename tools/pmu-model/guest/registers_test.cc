// SPDX-License-Identifier: GPL-2.0
// Each sample comes from the instruction that it should, with the registers of that moment.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <memory>
#include <numeric>

#include "event.h"
#include "machine.h"

namespace {

ON_LAST_TWO_CPUS(Sampling);
ON_LAST_TWO_CPUS(Pebs);
ON_LAST_TWO_CPUS(ArchPebs);

// Odd, so that samples fall on every instruction of the loop.
constexpr uint64_t kPeriod = 1009;
constexpr unsigned kXmm3 = PERF_REG_X86_XMM3;

using XmmValues = std::array<uint64_t, 32>;

XmmValues InitialXmm() {
  XmmValues values;
  std::iota(values.begin(), values.end(), 0x1122334455667700);
  return values;
}

// Runs Step() for half a period more than it takes to give that many samples.
void RunStep(const Event& event, uint64_t samples) {
  XmmValues values = InitialXmm();
  event.Run(Step, (samples * kPeriod + kPeriod / 2) / kStepLoop.size(), values.data());
}

// Where Step() is, at the n-th instruction that an event counts.
struct Position {
  explicit Position(uint64_t n)
      : iteration((n - 1 - kMeasureLead - kStepPrologue) / kStepLoop.size() + 1),
        index((n - 1 - kMeasureLead - kStepPrologue) % kStepLoop.size()) {}
  uint64_t iteration;
  uint64_t index;
};

bool IsAfter(const Sample& sample, Position at) {
  return sample.ip == kStepLoop[at.index] && sample.registers[PERF_REG_X86_AX] == at.iteration;
}

void ExpectXmm(const Sample& sample, Position at) {
  XmmValues expected = InitialXmm();
  expected[kXmm3 - PERF_REG_X86_XMM0] = at.index == 0 ? at.iteration - 1 : at.iteration;
  XmmValues actual;
  std::copy_n(&sample.registers[PERF_REG_X86_XMM0], actual.size(), actual.begin());
  EXPECT_EQ(actual, expected);
}

// Checks every sample of RunStep(), and returns by how many events PEBS was late each time.
uint64_t ExpectExactSamples(const Event& event, uint64_t periods, bool with_xmm) {
  const std::vector<Sample> samples = event.Samples();
  // The kernel does not say whether it took a counter with PDIST.
  const bool on_time = !samples.empty() && IsAfter(samples[0], Position(kPeriod));
  const uint64_t delay = on_time ? 0 : ModelOption("PEBS_DELAY");
  EXPECT_EQ(samples.size(), (periods * kPeriod + kPeriod / 2) / (kPeriod + delay));
  for (size_t n = 0; n < samples.size() && !testing::Test::HasFailure(); n++) {
    const Sample& sample = samples[n];
    const Position at((n + 1) * (kPeriod + delay));
    SCOPED_TRACE(n);
    EXPECT_TRUE(sample.exact_ip);
    EXPECT_EQ(sample.ip, kStepLoop[at.index]);
    EXPECT_EQ(sample.registers[PERF_REG_X86_AX], at.iteration);
    for (unsigned r = 8; r <= 11; r++) EXPECT_EQ(sample.registers[PERF_REG_X86_R8 + r - 8], r);
    // After the CMP, the carry flag says that the loop goes on. The ADD clears it.
    EXPECT_EQ(sample.registers[PERF_REG_X86_FLAGS] & 1, at.index >= 2 ? 1U : 0U);
    if (with_xmm) ExpectXmm(sample, at);
  }
  return delay;
}

perf_event_attr WithXmm(unsigned precise) {
  perf_event_attr attr = Sampled(kInstructions, kPeriod, precise);
  attr.sample_regs_intr |= kXmmRegisters;
  return attr;
}

uint64_t SampleStep(unsigned precise = 2) {
  const Event event(WithXmm(precise));
  RunStep(event, 50);
  return ExpectExactSamples(event, 50, true);
}

void SampleStepWithoutXmm() {
  const Event event(Sampled(kInstructions, kPeriod, 2));
  RunStep(event, 50);
  ExpectExactSamples(event, 50, false);
}

TEST_P(Sampling, ThePmiComesAfterTheSkid) {
  const Event event(Sampled(kInstructions, kPeriod, 0));
  RunStep(event, 100);
  const std::vector<Sample> samples = event.Samples();
  size_t as_expected = 0;
  for (uint64_t n = 1; n <= 100; n++) {
    // An interrupt shows the instruction that is yet to run.
    const Position last(n * kPeriod + ModelOption("SKID"));
    as_expected += std::ranges::count_if(samples, [&](const Sample& sample) {
      return sample.ip == kStepLoop[(last.index + 1) % kStepLoop.size()] &&
             sample.registers[PERF_REG_X86_AX] == last.iteration;
    });
  }
  // A timer interrupt within the skid takes the PMI into the kernel.
  EXPECT_GE(as_expected, 80U);
}

TEST_P(Pebs, GeneralAndXmmRegisters) {
  const uint64_t pmis = PmiCount();
  SampleStep();
  EXPECT_EQ(PmiCount() - pmis, 50U);
}

TEST_P(Pebs, LargeBufferTakesFewInterrupts) {
  const Event event(Sampled(kInstructions, kPeriod, 2));
  const uint64_t pmis = PmiCount();
  RunStep(event, 1000);
  ExpectExactSamples(event, 1000, false);
  EXPECT_GE(PmiCount() - pmis, 1U);
  EXPECT_LE(PmiCount() - pmis, 6U);
}

// Linux then programs a reload value of 0, and takes what the counter holds at the PMI for skid.
TEST_P(Pebs, WithoutAutoReload) {
  perf_event_attr attr = WithXmm(3);
  attr.wakeup_events = 1;
  const Event event(attr);
  const Event instructions(Counted(kInstructions), &event);
  RunStep(event, 50);
  ExpectExactSamples(event, 50, true);
  EXPECT_EQ(event.Count(), instructions.Count());
}

TEST_P(Pebs, PdistIsNeverLate) { EXPECT_EQ(SampleStep(3), 0U); }

// Five events are more than there are counters with PDIST.
TEST_P(Pebs, CountersShareRecords) {
  std::vector<std::unique_ptr<Event>> events;
  while (events.size() < 5) {
    events.push_back(std::make_unique<Event>(Sampled(kInstructions, kPeriod, 2),
                                             events.empty() ? nullptr : events[0].get()));
  }
  RunStep(*events[0], 50);
  uint64_t longest_delay = 0;
  for (const auto& event : events)
    longest_delay = std::max(longest_delay, ExpectExactSamples(*event, 50, false));
  EXPECT_EQ(longest_delay, ModelOption("PEBS_DELAY"));
}

TEST_P(Pebs, XmmRegistersInTheirInitialState) {
  // A known bug: before 7.4, Linux ignores XSTATE_BV and reports bytes that arch-PEBS never wrote.
  const bool stale = HasArchPebs() && !KernelIsAtLeast(7, 4);
  if (stale)
    puts("known bug of this kernel, expected: stale XMM values when SSE is in its initial state");
  const Event event(WithXmm(2));
  event.Run(SpinWithoutVectors, 10 * kPeriod);
  const std::vector<Sample> samples = event.Samples();
  EXPECT_GE(samples.size(), 19U);
  for (const Sample& sample : samples)
    EXPECT_EQ(sample.registers[kXmm3], stale ? 0xdeadbeefdeadbeef : 0);
}

TEST_P(Pebs, CountBeforeTheFirstRecord) {
  const Event event(Sampled(kInstructions, 1000000, 2));
  event.Run(Spin, 1000);
  EXPECT_EQ(event.Count(), 2000 + kMeasureOverhead);
}

TEST_P(ArchPebs, SnapshotsTheOtherCounters) {
  perf_event_attr attr = Sampled(kInstructions, kPeriod, 2);
  attr.sample_type |= PERF_SAMPLE_READ;
  attr.read_format = PERF_FORMAT_GROUP;
  const Event leader(attr);
  const Event branches(Counted(0xc4), &leader);
  RunStep(leader, 50);
  ExpectExactSamples(leader, 50, false);
  for (const Sample& sample : leader.Samples()) {
    // Measure()'s call, and one for each iteration that has reached its end.
    const uint64_t iteration = sample.registers[PERF_REG_X86_AX];
    ASSERT_EQ(sample.group_counts.at(1), sample.ip == kStepLoop.back() ? iteration + 1 : iteration);
  }
}

TEST(ManyCpus, AllSampleAtOnce) {
  std::atomic<unsigned> absent = CpuCount();
  std::vector<std::future<void>> threads;
  threads.reserve(CpuCount());
  for (unsigned cpu = 0; cpu < CpuCount(); cpu++) {
    threads.push_back(std::async(std::launch::async, [&absent, cpu] {
      RunOn(cpu);
      absent--;
      while (absent != 0) usleep(1000);
      SampleStep();
    }));
  }
  for (auto& thread : threads) thread.get();
}

// Samples on the last CPU, and leaves the thread there after taking it offline and online.
void CycleLastCpu() {
  const unsigned cpu = CpuCount() - 1;
  RunOn(cpu);
  SampleStep();
  RunOn(0);
  SetOnline(cpu, false);
  SampleStep();
  SetOnline(cpu, true);
  RunOn(cpu);
}

TEST(Hotplug, TheCpuSamplesAgain) {
  CycleLastCpu();
  // A known bug: 6.12 forgets the size of adaptive records at hotplug, but not their groups. It
  // would misread them, and warn, until an event asks for other groups.
  if (!HasArchPebs()) SampleStepWithoutXmm();
  SampleStep();
}

// For the model's option offline=reset.
TEST(HotplugWithReset, TheCpuSamplesAgain) {
  CycleLastCpu();
  {
    // A known bug, whose fix may reach a stable kernel at any time: Linux goes by its cached copy
    // of CFG_C, and so does not program it for an event like the last one.
    const Event same(WithXmm(2));
    RunStep(same, 50);
    if (same.Samples().empty()) {
      puts("known bug of this kernel, expected: no samples after hotplug has reset CFG_C");
    } else {
      ExpectExactSamples(same, 50, true);
    }
  }
  SampleStepWithoutXmm();
}

}  // namespace
