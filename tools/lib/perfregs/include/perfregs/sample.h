// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// A sample record, parsed in place.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "perfregs/event.h"
#include "perfregs/registers.h"

namespace perfregs {

enum class CpuMode : uint8_t { kUnknown, kKernel, kUser, kHypervisor, kGuestKernel, kGuestUser };

struct Branch {
  uint64_t from;
  uint64_t to;
  uint64_t flags;  // the bit fields of perf_branch_entry, as a little-endian machine lays them out

  bool mispredicted() const { return (flags & 1) != 0; }
  bool predicted() const { return (flags & 2) != 0; }
  unsigned cycles() const { return flags >> 4 & 0xffff; }
};

// A field that the event does not record (see Event::has) is zero or empty. The spans and the
// registers point into the reader's buffers: copy what must outlive the next sample.
struct Sample {
  const Event* event = nullptr;
  // Orders this sample against the side band: its time if the whole recording has times, and
  // otherwise its position.
  uint64_t moment = 0;
  CpuMode mode = CpuMode::kUnknown;
  // PERF_RECORD_MISC_EXACT_IP: the registers are the state after the instruction at `ip`.
  bool exact_ip = false;

  uint64_t ip = 0;
  int32_t pid = 0;
  int32_t tid = 0;
  uint64_t time = 0;
  uint64_t addr = 0;
  uint64_t id = 0;
  uint64_t stream_id = 0;
  uint32_t cpu = 0;
  uint64_t period = 0;             // the event's fixed period, if the sample has none
  std::span<const uint64_t> read;  // laid out as Event::read_format says
  std::span<const uint64_t> callchain;
  std::span<const std::byte> raw;
  std::span<const Branch> branches;  // newest first
  std::span<const uint64_t> branch_counters;
  Registers user;
  std::span<const std::byte> user_stack;
  uint64_t weight = 0;  // with Field::kWeightStruct, the three parts from bit 0, 32 and 48
  uint64_t data_src = 0;
  uint64_t transaction = 0;
  Registers intr;
  uint64_t phys_addr = 0;
  uint64_t cgroup = 0;
  uint64_t data_page_size = 0;
  uint64_t code_page_size = 0;
  std::span<const std::byte> aux;
};

}  // namespace perfregs
