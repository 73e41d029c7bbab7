// SPDX-License-Identifier: GPL-2.0
// Asks how the kernel decodes data sources, weights and branches.
#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <vector>

#include "group.h"
#include "sweep.h"

// Each iteration takes a branch of every near kind.
extern "C" void TakeBranches(uint64_t iterations);
extern "C" const char kEndOfBranches;
asm(R"(
	.text
TakeBranches:
	call 4f
	lea 4f(%rip), %rax
	call *%rax
	jmp 1f
	ud2
1:	lea 2f(%rip), %rax
	jmp *%rax
	ud2
2:	sub $1, %rdi
	jnz TakeBranches
	ret
4:	nop
	ret
kEndOfBranches:
)");

namespace {

// With the model's option source=address, an access to byte N of this has the data source N.
alignas(0x10000) std::array<volatile uint8_t, 0x10000> sources;

// "source=S weight=W" of a sample of the byte, by an event that has ADDR, WEIGHT and DATA_SRC.
std::string SampleAccess(Group& group, volatile uint8_t& byte) {
  // The kernel may have throttled the event, or an access to the stack got the sample.
  for (int attempt = 0; attempt < 1000; attempt++) {
    group.Enable();
    for (int i = 0; i < 5; i++) byte = byte;
    group.Disable();
    for (const std::vector<uint64_t>& sample : group.TakeSamples()) {
      if (sample.at(0) != reinterpret_cast<uint64_t>(&byte)) continue;
      return "source=" + Hex(sample.at(2)) + " weight=" + Hex(sample.at(1));
    }
  }
  return "no sample";
}

void AskSources(const Pmu& pmu, const std::string& name, uint64_t config, uint64_t weight,
                std::span<const uint16_t> codes) {
  perf_event_attr attr = pmu.Raw(config, 2);
  attr.sample_period = 3;
  attr.sample_type = PERF_SAMPLE_ADDR | weight | PERF_SAMPLE_DATA_SRC;
  if (config == pmu.LoadLatency()) attr.config1 = 30;
  Group group;
  // Sapphire Rapids wants this event ahead of the load latency.
  if (!group.Add(pmu.Raw(0x8203)) || !group.Add(attr)) {
    pmu.Say(name, group.Refusal());
    return;
  }
  group.Map();
  for (const uint16_t code : codes) {
    pmu.Say(name + " " + Hex(code), SampleAccess(group, sources[code]));
  }
}

// Interrupts leave their mark on a few entries, so this tells of each branch what most samples say.
std::string CommonBranches(const std::vector<std::vector<uint64_t>>& samples, bool has_counters) {
  const auto start = reinterpret_cast<uint64_t>(TakeBranches);
  const auto size = reinterpret_cast<uint64_t>(&kEndOfBranches) - start;
  std::map<std::string, std::map<std::string, unsigned>> votes;  // by the branch
  uint64_t deepest = 0;
  for (const std::vector<uint64_t>& sample : samples) {
    if (sample.at(0) - start >= size) continue;
    const uint64_t depth = sample.at(1);
    deepest = std::max(deepest, depth);
    for (uint64_t i = 0; i < depth; i++) {
      const uint64_t from = sample.at(2 + 3 * i) - start;
      const uint64_t to = sample.at(3 + 3 * i) - start;
      if (from >= size || to >= size) continue;
      std::string text = Hex(sample.at(4 + 3 * i));
      if (has_counters) text += "/" + Hex(sample.at(2 + 3 * depth + i));
      votes[Hex(from) + ">" + Hex(to)][text]++;
    }
  }
  std::string answer = "depth=" + std::to_string(deepest);
  for (const auto& [branch, texts] : votes) {
    const auto winner = std::ranges::max_element(texts, {}, [](auto& vote) { return vote.second; });
    answer.append(" ").append(branch).append(":").append(winner->first);
  }
  return answer;
}

}  // namespace

void SweepMemorySamples(const Pmu& pmu) {
  // Every code of nine bits, then each higher bit and the two block bits together.
  std::vector<uint16_t> codes(0x200);
  std::iota(codes.begin(), codes.end(), 0);
  for (const uint16_t flags : {0x200, 0x400, 0x800, 0x1000, 0x2000, 0x3000, 0x4000, 0x8000}) {
    codes.push_back(flags | 0x001);
    codes.push_back(flags | 0x102);
  }
  const auto few = std::to_array<uint16_t>({0, 1, 5, 0x102, 0x401, 0x801});
  AskSources(pmu, "load latency", pmu.LoadLatency(), PERF_SAMPLE_WEIGHT_STRUCT, codes);
  AskSources(pmu, "store latency", pmu.StoreLatency(), PERF_SAMPLE_WEIGHT_STRUCT, few);
  AskSources(pmu, "plain weight", pmu.LoadLatency(), PERF_SAMPLE_WEIGHT, few);
  AskSources(pmu, "all loads", 0x81d0, PERF_SAMPLE_WEIGHT_STRUCT, few);
  AskSources(pmu, "all stores", 0x82d0, PERF_SAMPLE_WEIGHT_STRUCT, few);
}

void SweepBranchSamples(const Pmu& pmu) {
  constexpr uint64_t kAny = PERF_SAMPLE_BRANCH_ANY;
  constexpr auto kFilters = std::to_array<uint64_t>(
      {kAny, PERF_SAMPLE_BRANCH_ANY_CALL, PERF_SAMPLE_BRANCH_ANY_RETURN,
       PERF_SAMPLE_BRANCH_IND_CALL, PERF_SAMPLE_BRANCH_COND, PERF_SAMPLE_BRANCH_IND_JUMP,
       PERF_SAMPLE_BRANCH_CALL, PERF_SAMPLE_BRANCH_CALL_STACK, kAny | PERF_SAMPLE_BRANCH_TYPE_SAVE,
       kAny | PERF_SAMPLE_BRANCH_PRIV_SAVE, kAny | kBranchCounters,
       kAny | PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES});
  for (const uint64_t filter : kFilters) {
    for (const unsigned precise : {0, 2}) {
      const std::string question = "branches " + Hex(filter) + " p" + std::to_string(precise);
      perf_event_attr attr = pmu.Raw(0xc0, precise);
      attr.sample_period = 1009;
      attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK;
      attr.branch_sample_type = filter | PERF_SAMPLE_BRANCH_USER;
      Group group;
      if (!group.Add(attr)) {
        pmu.Say(question, group.Refusal());
        continue;
      }
      group.Map();
      group.Enable();
      TakeBranches(6000);
      group.Disable();
      pmu.Say(question, CommonBranches(group.TakeSamples(), (filter & kBranchCounters) != 0));
    }
  }
}
