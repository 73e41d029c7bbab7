// SPDX-License-Identifier: GPL-2.0
// The parts of the sweep. Each asks questions of one PMU, on whose CPU the thread runs.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <span>
#include <string>

// Newer than the <linux/perf_event.h> of Debian 12.
constexpr uint64_t kBranchCounters = 1 << 19;

std::string Hex(uint64_t value);

struct Pmu {
  std::string name;
  uint32_t type = 0;
  bool is_atom = false;

  // Prints the line "PMU QUESTION<tab>ANSWER".
  void Say(const std::string& question, const std::string& answer) const;

  // These count user code. With a precise level, they sample at a period that no probe reaches.
  perf_event_attr Raw(uint64_t config, unsigned precise = 0) const;
  perf_event_attr Generic(perf_type_id kind, uint64_t config, unsigned precise) const;

  uint64_t LoadLatency() const { return is_atom ? 0x5d0 : 0x1cd; }
  uint64_t StoreLatency() const { return is_atom ? 0x6d0 : 0x2cd; }
};

// What is accepted, on which counters, and with which values in the MSRs.
void SweepGenericEvents(const Pmu& pmu);
void SweepRawEvents(const Pmu& pmu, std::span<const uint64_t> configs);
void SweepSampleTypes(const Pmu& pmu);
void SweepGroups(const Pmu& pmu);

// What samples say.
void SweepMemorySamples(const Pmu& pmu);
void SweepBranchSamples(const Pmu& pmu);
