// SPDX-License-Identifier: GPL-2.0
// Asks what the kernel accepts, and looks at how it then programs the PMU.
#include <cpuid.h>

#include <array>
#include <initializer_list>
#include <map>
#include <set>
#include <stdexcept>

#include "group.h"
#include "sweep.h"

namespace {

constexpr unsigned kFirstFixed = 32;
constexpr unsigned kAnyThread = 21;
constexpr unsigned kMaxGroup = 16;
constexpr uint32_t kLbrControl = 0x14ce;
// Offcore and off-module responses, load latency, front end, snoop responses.
constexpr auto kExtraMsrs = std::to_array<uint32_t>(
    {0x1a6, 0x1a7, 0x3e0, 0x3e1, 0x3e2, 0x3e3, 0x3f6, 0x3f7, 0x1328, 0x1329});

struct Written {
  uint64_t value;
  uint32_t times;
};

Written Inspect(uint32_t msr) {
  std::array<uint32_t, 4> r = {};
  __cpuid_count(0x4f000001, msr, r[0], r[1], r[2], r[3]);
  return {uint64_t{r[3]} << 32 | r[0], r[1]};
}

// The event select of a general counter or the control bits of a fixed one; 0 if it is off.
uint64_t Control(unsigned counter) {
  if (counter >= kFirstFixed) {
    const uint64_t bits = Inspect(0x38d).value >> 4 * (counter - kFirstFixed);
    return (bits & 3) != 0 ? bits & 0xf0000000f : 0;
  }
  // A kernel uses only one of these: Intel's version 6, its earlier ones, and AMD's.
  const uint64_t select = Inspect(0x1901 + 4 * counter).value | Inspect(0x186 + counter).value |
                          Inspect(0xc0010200 + 2 * counter).value;
  return (select >> 22 & 1) != 0 ? select : 0;
}

struct Programming {
  uint64_t counters = 0;
  std::map<std::string, std::set<uint64_t>> values;  // by register; of all counters together
  bool has_extra_msr = false;

  std::string Text() const {
    std::string text = "counters=" + Hex(counters);
    for (const auto& [name, set] : values) {
      for (const uint64_t value : set) text.append(" ").append(name).append("=").append(Hex(value));
    }
    return text;
  }
};

void NoteCounters(Programming& seen) {
  for (const unsigned counter : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 32, 33, 34, 35, 36, 37, 38}) {
    const uint64_t control = Control(counter);
    if (control == 0) continue;
    seen.counters |= uint64_t{1} << counter;
    seen.values[counter < kFirstFixed ? "select" : "fixed"].insert(control);
    const uint64_t cfg_c = Inspect(0x1903 + 4 * counter).value;
    if (cfg_c != 0) seen.values["cfg_c"].insert(cfg_c);
  }
}

Programming Observe(const Group& group) {
  std::map<uint32_t, uint32_t> times_before;
  for (const uint32_t msr : kExtraMsrs) times_before[msr] = Inspect(msr).times;
  const uint32_t lbr_times_before = Inspect(kLbrControl).times;

  Programming seen;
  group.Enable();
  NoteCounters(seen);
  for (const uint32_t msr : kExtraMsrs) {
    const Written now = Inspect(msr);
    if (now.times == times_before[msr]) continue;
    seen.values[Hex(msr)].insert(now.value);
    seen.has_extra_msr = true;
  }
  const Written lbr = Inspect(kLbrControl);
  if (lbr.times != lbr_times_before && lbr.value != 0) seen.values["lbr"].insert(lbr.value);
  if (Inspect(0x3f1).value != 0) seen.values["data_cfg"].insert(Inspect(0x3f2).value);
  if (seen.values.contains("cfg_c")) {
    // Drivers differ in how much room they leave after the threshold.
    seen.values["large"].insert(Inspect(0x3f5).value >> 36 > 1 ? 1 : 0);
  }
  group.Disable();
  if (seen.counters == 0) throw std::runtime_error("no counter is on; is inspect=on missing?");
  return seen;
}

// As many copies of an event as fit into a group take up every counter that it is allowed.
// Returns whether it has an extra MSR.
bool AskOne(const Pmu& pmu, const std::string& question, const perf_event_attr& attr) {
  Group group;
  while (group.size() < kMaxGroup && group.Add(attr)) continue;
  if (group.size() == 0) {
    pmu.Say(question, group.Refusal());
    return false;
  }
  const Programming seen = Observe(group);
  pmu.Say(question, seen.Text());
  return seen.has_extra_msr;
}

void AskGroup(const Pmu& pmu, const std::string& question,
              std::initializer_list<perf_event_attr> members) {
  Group group;
  for (const perf_event_attr& attr : members) {
    if (group.Add(attr)) continue;
    pmu.Say("group " + question, group.Refusal() + " at " + std::to_string(group.size()));
    return;
  }
  pmu.Say("group " + question, Observe(group).Text());
}

// Which bits the MSR takes, and how many different values fit beside each other.
void AskExtraMsr(const Pmu& pmu, const std::string& event, perf_event_attr attr) {
  uint64_t valid = 0;
  for (unsigned bit = 0; bit < 64; bit++) {
    attr.config1 = uint64_t{1} << bit;
    if (Group().Add(attr)) valid |= attr.config1;
  }
  pmu.Say(event + " config1", Hex(valid));

  Group group;
  for (attr.config1 = 1; group.size() < kMaxGroup && group.Add(attr);) attr.config1++;
  pmu.Say(event + " rivals", group.size() != 0 ? Observe(group).Text() : group.Refusal());
}

std::string Level(unsigned precise) { return " p" + std::to_string(precise); }

perf_event_attr With(perf_event_attr attr, uint64_t sample_type, uint64_t branches = 0) {
  attr.sample_period = 0x40000000;
  attr.sample_type = sample_type | (branches != 0 ? PERF_SAMPLE_BRANCH_STACK : 0);
  attr.branch_sample_type = branches;
  if ((sample_type & PERF_SAMPLE_REGS_INTR) != 0) attr.sample_regs_intr = 1;
  if ((sample_type & PERF_SAMPLE_REGS_USER) != 0) attr.sample_regs_user = 1;
  if ((sample_type & PERF_SAMPLE_READ) != 0) attr.read_format = PERF_FORMAT_GROUP;
  return attr;
}

// The shares of the slots that the kernel makes of the top-down metrics, in percent.
void AskTopDownShares(const Pmu& pmu) {
  Group group;
  if (!group.Add(pmu.Raw(0x400))) return;
  for (uint64_t metric = 0x8000; metric <= 0x8700 && group.Add(pmu.Raw(metric));) metric += 0x100;
  group.Enable();
  for (int i = 0; i < 100000; i++) asm volatile("");
  group.Disable();
  std::string shares = "shares";
  for (size_t i = 1; i < group.size() && group.Count(0) != 0; i++) {
    shares += " " + std::to_string(100 * group.Count(i) / group.Count(0));
  }
  pmu.Say("group top-down", shares);
}

}  // namespace

void SweepGenericEvents(const Pmu& pmu) {
  for (uint64_t id = 0; id < PERF_COUNT_HW_MAX; id++) {
    for (unsigned precise = 0; precise <= 3; precise++) {
      AskOne(pmu, "generic " + std::to_string(id) + Level(precise),
             pmu.Generic(PERF_TYPE_HARDWARE, id, precise));
    }
  }
  constexpr std::array kCaches = {"L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE"};
  constexpr std::array kKinds = {"read",      "write",      "prefetch",
                                 "read-miss", "write-miss", "prefetch-miss"};
  for (uint64_t cache = 0; cache < kCaches.size(); cache++) {
    for (uint64_t kind = 0; kind < kKinds.size(); kind++) {
      const uint64_t config = cache | kind % 3 << 8 | kind / 3 << 16;
      for (const unsigned precise : {0, 2}) {
        AskOne(pmu, std::string("cache ") + kCaches[cache] + "-" + kKinds[kind] + Level(precise),
               pmu.Generic(PERF_TYPE_HW_CACHE, config, precise));
      }
    }
  }
}

void SweepRawEvents(const Pmu& pmu, std::span<const uint64_t> configs) {
  for (const uint64_t config : configs) {
    const std::string event = "raw " + Hex(config);
    if (AskOne(pmu, event + Level(0), pmu.Raw(config))) AskExtraMsr(pmu, event, pmu.Raw(config));
    for (const unsigned precise : {2, 3}) {
      AskOne(pmu, event + Level(precise), pmu.Raw(config, precise));
    }
  }
  // Which flags of the event select come through.
  for (unsigned bit = 16; bit < 48; bit++) {
    if (bit == kAnyThread) continue;  // Linux lets root set it even where the write then faults.
    AskOne(pmu, "select bit " + std::to_string(bit), pmu.Raw(0xc4 | uint64_t{1} << bit));
  }
}

void SweepSampleTypes(const Pmu& pmu) {
  for (unsigned precise = 0; precise <= 3; precise++) {
    const perf_event_attr attr = pmu.Raw(0xc0, precise);
    for (uint64_t type = 1; type < PERF_SAMPLE_MAX && precise != 0; type <<= 1) {
      if (type == PERF_SAMPLE_CGROUP) continue;  // That depends on the kernel's configuration.
      AskOne(pmu, "sample_type " + Hex(type) + Level(precise), With(attr, type));
    }
    for (uint64_t filter = PERF_SAMPLE_BRANCH_ANY; filter <= kBranchCounters; filter <<= 1) {
      // The flags from this one on only add to a filter, and a call stack is a filter by itself.
      const bool adds = filter >= PERF_SAMPLE_BRANCH_NO_FLAGS;
      const uint64_t branches = filter | (adds ? PERF_SAMPLE_BRANCH_ANY : 0);
      AskOne(pmu, "branch_type " + Hex(filter) + Level(precise),
             With(attr, 0, branches | PERF_SAMPLE_BRANCH_USER));
    }
    perf_event_attr by_frequency = attr;
    by_frequency.freq = 1;
    by_frequency.sample_freq = 1;
    AskOne(pmu, "frequency" + Level(precise), by_frequency);
    perf_event_attr slow = attr;
    slow.sample_period = 0xc0000000;
    AskOne(pmu, "long period" + Level(precise), slow);
  }
}

void SweepGroups(const Pmu& pmu) {
  const perf_event_attr slots = pmu.Raw(0x400);
  const perf_event_attr retiring = pmu.Raw(0x8000);
  const perf_event_attr cycles = pmu.Raw(0x3c);
  const perf_event_attr branches = pmu.Raw(0xc4);
  for (uint64_t metric = 0x8000; metric <= 0x8800; metric += 0x100) {
    AskGroup(pmu, "slots, " + Hex(metric), {slots, pmu.Raw(metric)});
  }
  AskGroup(pmu, "cycles, metric", {cycles, retiring});
  AskGroup(pmu, "sampled slots, metric", {With(slots, PERF_SAMPLE_IP), retiring});
  AskGroup(pmu, "slots, sampled metric", {slots, With(retiring, PERF_SAMPLE_IP)});
  AskTopDownShares(pmu);

  const perf_event_attr loads = With(pmu.Raw(pmu.LoadLatency(), 2), PERF_SAMPLE_DATA_SRC);
  const perf_event_attr stores = With(pmu.Raw(pmu.StoreLatency(), 2), PERF_SAMPLE_DATA_SRC);
  AskGroup(pmu, "loads", {loads});
  AskGroup(pmu, "loads, stores", {loads, stores});
  AskGroup(pmu, "auxiliary, loads, stores", {pmu.Raw(0x8203), loads, stores});

  for (unsigned precise = 0; precise <= 3; precise++) {
    const perf_event_attr leader = pmu.Raw(0xc0, precise);
    AskGroup(pmu, "read by its leader" + Level(precise),
             {With(leader, PERF_SAMPLE_READ), cycles, branches});
    AskGroup(pmu, "of precise events" + Level(precise),
             {leader, pmu.Raw(0xc4, 3), pmu.Raw(0x81d0, 2)});
    const uint64_t logged = PERF_SAMPLE_BRANCH_USER | kBranchCounters;
    const uint64_t any = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
    AskGroup(pmu, "with branch counters" + Level(precise),
             {With(leader, 0, any), With(branches, 0, logged), With(cycles, 0, logged)});
  }
}
