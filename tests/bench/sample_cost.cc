// SPDX-License-Identifier: GPL-2.0
// Runs in a guest with --model cost=on. For each case on the command line, prints what a sample
// costs: instructions in PMI handlers, bytes, XSAVE instructions, the components of the last, and
// the accesses to MSRs and counters in each PMI.

#include <asm/perf_regs.h>
#include <cpuid.h>
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

namespace {

constexpr std::size_t kPage = 4096, kRing = 4096 * kPage;
constexpr std::uint64_t kPeriod = 2003, kSamples = 3000;
// AX to FLAGS and R8 to R15: what PEBS records.
constexpr std::uint64_t kGprs = 0xff03ff;

struct Cost {
  std::uint64_t instructions;
  unsigned handlers, xsaves, components, msr_accesses;
};

Cost read_cost() {
  constexpr unsigned kCostLeaf = 0x4f000000;
  unsigned low = 0, high = 0, unused[2], reads = 0, writes = 0, counter_reads = 0;
  Cost cost{};
  __cpuid_count(kCostLeaf, 0, low, high, cost.handlers, unused[1]);
  __cpuid_count(kCostLeaf, 1, cost.xsaves, cost.components, unused[0], unused[1]);
  __cpuid_count(kCostLeaf, 2, reads, writes, counter_reads, unused[0]);
  cost.msr_accesses = reads + writes + counter_reads;
  cost.instructions = std::uint64_t{high} << 32 | low;
  return cost;
}

void add_regs(perf_event_attr& attr, std::uint64_t mask) {
  attr.sample_type |= PERF_SAMPLE_REGS_INTR;
  attr.sample_regs_intr |= mask;
}

void add_simd(perf_event_attr& attr, std::uint64_t mask = 0) {
  add_regs(attr, mask);
  attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_ENABLED;
}

void add_vectors(perf_event_attr& attr, unsigned count, unsigned qwords) {
  add_simd(attr);
  attr.sample_simd_vec_reg_intr = (std::uint64_t{1} << count) - 1;
  attr.sample_simd_vec_reg_qwords = qwords;
}

// A case is words joined by '+': how to sample, then what.
void read_word(perf_event_attr& attr, std::string_view word) {
  if (word == "pmi") {
    attr.precise_ip = 0;
  } else if (word == "large") {
    attr.precise_ip = 2;
  } else if (word == "single") {
    attr.precise_ip = 2;
    attr.wakeup_events = 1U << 30;
  } else if (word == "reload") {
    // One record for each PMI as with "single", but the hardware reloads the counter.
    attr.precise_ip = 2;
    attr.sample_type |= PERF_SAMPLE_RAW;
  } else if (word == "read") {
    attr.sample_type |= PERF_SAMPLE_READ;
    attr.read_format = PERF_FORMAT_GROUP;
  } else if (word == "gpr") {
    add_regs(attr, kGprs);
  } else if (word == "oldxmm") {
    add_regs(attr, PERF_REG_EXTENDED_MASK);
  } else if (word == "xmm") {
    add_vectors(attr, PERF_X86_SIMD_XMM_REGS, PERF_X86_XMM_QWORDS);
  } else if (word == "ymm") {
    add_vectors(attr, PERF_X86_SIMD_YMM_REGS, PERF_X86_YMM_QWORDS);
  } else if (word == "zmm") {
    add_vectors(attr, PERF_X86_SIMD_ZMM_REGS, PERF_X86_ZMM_QWORDS);
  } else if (word == "opmask") {
    add_simd(attr);
    attr.sample_simd_pred_reg_intr = PERF_X86_SIMD_PRED_MASK;
    attr.sample_simd_pred_reg_qwords = PERF_X86_OPMASK_QWORDS;
  } else if (word == "egpr") {
    add_simd(attr, PERF_X86_EGPRS_MASK);
  } else if (word == "ssp") {
    add_simd(attr, std::uint64_t{1} << PERF_REG_X86_SSP);
  } else if (word == "narrow") {
    attr.sample_simd_regs_enabled |= PERF_SAMPLE_SIMD_NARROW;
  } else if (word == "user") {
    attr.sample_type |= PERF_SAMPLE_REGS_USER;
    attr.sample_regs_user = attr.sample_regs_intr;
    attr.sample_simd_vec_reg_user = attr.sample_simd_vec_reg_intr;
    attr.sample_simd_pred_reg_user = attr.sample_simd_pred_reg_intr;
  } else {
    errx(2, "unknown word '%.*s'", static_cast<int>(word.size()), word.data());
  }
}

// A second precise event, which never has a record.
perf_event_attr idle_event(perf_event_attr attr) {
  attr.sample_period = 1U << 30;
  attr.disabled = 0;
  return attr;
}

perf_event_attr counting_event() {
  perf_event_attr attr{};
  attr.size = sizeof(attr);
  attr.config = PERF_COUNT_HW_CPU_CYCLES;
  attr.exclude_kernel = 1;
  return attr;
}

// SSE only, which is what narrowing is for.
void work() {
  std::uint64_t left = kPeriod * kSamples / 3;
  asm volatile("vzeroupper; 1: addpd %%xmm1, %%xmm0; dec %0; jnz 1b" : "+r"(left) : : "xmm0");
}

long context_switches() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

// Fails after a context switch, which drains a batch without a PMI.
bool measure(const char* name) {
  perf_event_attr attr{};
  attr.size = sizeof(attr);
  attr.config = PERF_COUNT_HW_INSTRUCTIONS;
  attr.sample_period = kPeriod;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  attr.exclude_kernel = 1;
  attr.disabled = 1;
  std::istringstream words(name);
  std::optional<perf_event_attr> other;
  for (std::string word; std::getline(words, word, '+');) {
    if (word == "idle" || word == "sibling") {
      other = word == "idle" ? idle_event(attr) : counting_event();
    } else {
      read_word(attr, word);
    }
  }

  const auto event = static_cast<int>(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0));
  if (event < 0) err(1, "%s", name);
  const auto member = other ? syscall(SYS_perf_event_open, &*other, 0, -1, event, 0) : -1;
  if (other && member < 0) err(1, "%s: the second event", name);
  void* map = mmap(nullptr, kPage + kRing, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  if (map == MAP_FAILED) err(1, "mmap");

  const long switches = context_switches();
  const Cost before = read_cost();
  ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
  work();
  // Read before the event stops: the last batch is drained outside of any PMI.
  const Cost after = read_cost();
  const auto head = std::atomic_ref(static_cast<perf_event_mmap_page*>(map)->data_head).load();
  ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
  const bool undisturbed = context_switches() == switches;

  double samples = 0, bytes = 0;
  for (std::uint64_t at = 0; at < head;) {
    const auto* header = reinterpret_cast<perf_event_header*>(static_cast<char*>(map) + kPage + at);
    if (header->type == PERF_RECORD_SAMPLE) {
      ++samples;
      bytes += header->size;
    }
    at += header->size;
  }
  munmap(map, kPage + kRing);
  if (other) close(static_cast<int>(member));
  close(event);
  if (!undisturbed) return false;
  if (samples * 2 < kSamples) errx(1, "%s: only %.0f samples", name, samples);

  const unsigned xsaves = after.xsaves - before.xsaves;
  std::printf("%s %.0f %.0f %.2f %#x %.2f\n", name,
              static_cast<double>(after.instructions - before.instructions) / samples,
              bytes / samples, xsaves / samples, xsaves != 0 ? after.components : 0,
              static_cast<double>(after.msr_accesses - before.msr_accesses) /
                  (after.handlers - before.handlers));
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  const sched_param priority{.sched_priority = 1};
  if (sched_setscheduler(0, SCHED_FIFO, &priority) != 0) err(1, "SCHED_FIFO");

  for (int i = 1; i < argc; ++i) {
    for (int tries = 1; !measure(argv[i]); ++tries) {
      if (tries == 50) errx(1, "%s: every try was preempted", argv[i]);
    }
  }
}
