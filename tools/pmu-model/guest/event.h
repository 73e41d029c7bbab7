// SPDX-License-Identifier: GPL-2.0
// A perf event of the calling thread.
#pragma once

#include <asm/perf_regs.h>
#include <linux/perf_event.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "workloads.h"

constexpr uint64_t kInstructions = 0xc0;
constexpr uint64_t kLoads = 0x81d0;
constexpr uint64_t kStores = 0x82d0;

// A raw event of the PMU that the thread runs on, which counts user code.
perf_event_attr Counted(uint64_t config);
// The same, sampled with its IP and its general registers.
perf_event_attr Sampled(uint64_t config, uint64_t period, unsigned precise);

constexpr uint64_t kXmmRegisters = ~uint64_t{0} << PERF_REG_X86_XMM0;

struct Sample {
  bool exact_ip = false;
  uint64_t ip = 0;
  uint64_t address = 0;
  std::vector<uint64_t> group_counts;
  std::vector<Jump> branches;
  std::array<uint64_t, 64> registers = {};  // by enum perf_event_x86_regs
  uint64_t weight = 0;
  perf_mem_data_src source = {};
};

class Event {
 public:
  // Throws std::system_error. An event without a leader starts disabled.
  explicit Event(perf_event_attr attr, const Event* leader = nullptr);
  Event(const Event&) = delete;
  ~Event();

  // Has the event and its group on for exactly one run of a workload.
  void Run(Workload* workload, uint64_t iterations, void* data = nullptr) const {
    Measure(iterations, data, workload, fd_);
  }
  void Enable() const;

  uint64_t Count() const;
  uint64_t Rdpmc() const;
  std::vector<Sample> Samples() const;

 private:
  Sample Parse(const perf_event_header& header) const;

  perf_event_attr attr_;
  int fd_;
  size_t mapped_size_;
  perf_event_mmap_page* page_;
};
