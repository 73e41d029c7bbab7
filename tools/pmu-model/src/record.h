// SPDX-License-Identifier: GPL-2.0
// The building blocks of PEBS records, and the groups that both formats share.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "environment.h"
#include "pebs.h"

namespace pmu {

// Records go to guest memory as they lie in ours.
static_assert(std::endian::native == std::endian::little);

using Qwords = std::vector<uint64_t>;

struct Group {
  const char* name;
  std::string_view fields;  // for the trace: the first qwords' names, each followed by a space
  Qwords qwords;
};

inline void Append(Qwords& to, std::span<const uint64_t> more) {
  to.insert(to.end(), more.begin(), more.end());
}

// The data address, the data source and the latencies of the access that `counters` counted.
struct MemoryAccess {
  uint64_t address = 0;
  uint64_t source = 0;
  uint64_t latency = 0;
};
MemoryAccess AccessOf(const Options& options, const Sample& sample, uint64_t counters);

// RFLAGS, RIP and the sixteen legacy registers.
Group GprGroup(const pmu_model_registers& registers);

// Qwords `first` to `first + count - 1` of sixteen vector registers, starting with number `base`.
Qwords VectorSlices(const pmu_model_registers& registers, unsigned base, unsigned first,
                    unsigned count);

Qwords LbrEntries(const Lbr& lbr, unsigned count);

// A header, the values of `counters`, and with `metrics` the slots and PERF_METRICS.
Group CounterValues(const Sample& sample, uint64_t counters, bool metrics);

void TraceGroup(const Environment& env, const Group& group);

}  // namespace pmu
