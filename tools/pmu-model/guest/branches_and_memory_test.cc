// SPDX-License-Identifier: GPL-2.0
// Branch stacks and data addresses, on the loop that has calls, loads and stores.
#include <algorithm>
#include <set>
#include <span>

#include "event.h"
#include "machine.h"

namespace {

ON_LAST_TWO_CPUS(Branches);
ON_LAST_TWO_CPUS(Memory);

constexpr uint64_t kIterations = 5000;
constexpr uint64_t kPeriod = 1009;
constexpr uint64_t kAccessPeriod = 307;

std::vector<Sample> SampleWalk(const Event& leader, const Event& sampler) {
  std::vector<uint64_t> data(2 * kIterations);
  leader.Run(Walk, kIterations, data.data());
  std::vector<Sample> samples = sampler.Samples();
  EXPECT_GE(samples.size(), 35U);
  return samples;
}

std::vector<Sample> SampleBranches(unsigned precise, uint64_t filter) {
  perf_event_attr attr = Sampled(kInstructions, kPeriod, precise);
  attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
  attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | filter;
  const Event event(attr);
  return SampleWalk(event, event);
}

// Whether a stack goes backwards through the branches of `cycle`, leaving none out. Returns from
// the kernel take entries too, which Linux then drops.
bool Follows(const std::vector<Jump>& stack, std::span<const Jump> cycle) {
  if (stack.size() < 16) return false;
  auto expected = std::ranges::find(cycle, stack[0]);
  return expected != cycle.end() && std::ranges::all_of(stack, [&](const Jump& branch) {
           const bool same = branch == *expected;
           expected = std::prev(expected == cycle.begin() ? cycle.end() : expected);
           return same;
         });
}

TEST_P(Branches, PebsHasThoseUpToItsInstruction) {
  size_t deepest = 0;
  for (const Sample& sample : SampleBranches(2, PERF_SAMPLE_BRANCH_ANY)) {
    ASSERT_TRUE(Follows(sample.branches, kWalkBranches));
    // The instruction is the newest branch itself, or lies in the few bytes after its target.
    const bool is_branch = std::ranges::count(kWalkBranches, sample.ip, &Jump::from) != 0;
    const Jump& newest = sample.branches[0];
    ASSERT_TRUE(is_branch ? sample.ip == newest.from : sample.ip - newest.to <= 4);
    deepest = std::max(deepest, sample.branches.size());
  }
  EXPECT_EQ(deepest, 32U);
}

TEST_P(Branches, AreReadAtAnInterrupt) {
  for (const Sample& sample : SampleBranches(0, PERF_SAMPLE_BRANCH_ANY)) {
    ASSERT_TRUE(Follows(sample.branches, kWalkBranches));
  }
}

TEST_P(Branches, FilteredToCalls) {
  for (const Sample& sample : SampleBranches(2, PERF_SAMPLE_BRANCH_ANY_CALL)) {
    ASSERT_TRUE(Follows(sample.branches, std::span(kWalkBranches).first(2)));
  }
}

TEST_P(Branches, CallStackHasTheOpenCalls) {
  std::set<size_t> depths;
  for (const Sample& sample : SampleBranches(2, PERF_SAMPLE_BRANCH_CALL_STACK)) {
    const uint64_t ip = sample.ip;
    const bool in_inner = ip == kWalkBranches[1].from || ip == kWalkLoad || ip == kWalkStore;
    const bool in_outer = in_inner || ip == kWalkBranches[0].from || ip == kWalkBranches[2].from;
    std::vector<Jump> expected;
    if (in_inner) expected.push_back(kWalkBranches[1]);
    if (in_outer) expected.push_back(kWalkBranches[0]);
    // The oldest is Measure()'s call.
    ASSERT_EQ(sample.branches.size(), expected.size() + 1);
    ASSERT_TRUE(std::equal(expected.begin(), expected.end(), sample.branches.begin()));
    ASSERT_EQ(sample.branches.back().to, reinterpret_cast<uint64_t>(Walk));
    depths.insert(expected.size());
  }
  EXPECT_EQ(depths.size(), 3U);
}

// The instruction at `array_ip` accesses RSI + `array_offset`, and every other RSP +
// `stack_offset`.
void ExpectAddresses(const std::vector<Sample>& samples, uint64_t array_ip, int array_offset,
                     int stack_offset) {
  std::set<uint64_t> ips;
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.address, sample.ip == array_ip
                                  ? sample.registers[PERF_REG_X86_SI] + array_offset
                                  : sample.registers[PERF_REG_X86_SP] + stack_offset);
    ips.insert(sample.ip);
  }
  EXPECT_EQ(ips.size(), 3U);
  EXPECT_TRUE(ips.contains(array_ip));
}

perf_event_attr WithAddress(uint64_t config) {
  perf_event_attr attr = Sampled(config, kAccessPeriod, 2);
  attr.sample_type |= PERF_SAMPLE_ADDR;
  return attr;
}

TEST_P(Memory, LoadAddresses) {
  const Event event(WithAddress(kLoads));
  ExpectAddresses(SampleWalk(event, event), kWalkLoad, 0, -8);
}

TEST_P(Memory, StoreAddresses) {
  const Event event(WithAddress(kStores));
  ExpectAddresses(SampleWalk(event, event), kWalkStore, 8, 0);
}

TEST_P(Memory, LoadLatencyAndDataSource) {
  constexpr uint64_t kThreshold = 30;
  constexpr uint64_t kAuxiliaryEvent = 0x8203;  // which Sapphire Rapids needs as the group's leader
  perf_event_attr attr = WithAddress(IsAtom() ? 0x5d0 : 0x1cd);
  attr.config1 = kThreshold;
  attr.sample_type |= PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
  const Event leader(Counted(kAuxiliaryEvent));
  const std::vector<Sample> samples = SampleWalk(leader, Event(attr, &leader));
  ExpectAddresses(samples, kWalkLoad, 0, -8);
  for (const Sample& sample : samples) {
    ASSERT_EQ(sample.weight, kThreshold + 1);
    ASSERT_EQ(sample.source.mem_op, uint64_t{PERF_MEM_OP_LOAD});
    ASSERT_EQ(sample.source.mem_lvl & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS),
              uint64_t{PERF_MEM_LVL_HIT});
  }
}

}  // namespace
