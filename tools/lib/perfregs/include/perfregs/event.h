// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// An event of a recording: its perf_event_attr, decoded.
#pragma once

#include <cstdint>
#include <string>

#include "perfregs/registers.h"

namespace perfregs {

// The bits of sample_type.
enum class Field : uint64_t {
  kIp = 1U << 0,
  kTid = 1U << 1,
  kTime = 1U << 2,
  kAddr = 1U << 3,
  kRead = 1U << 4,
  kCallchain = 1U << 5,
  kId = 1U << 6,
  kCpu = 1U << 7,
  kPeriod = 1U << 8,
  kStreamId = 1U << 9,
  kRaw = 1U << 10,
  kBranchStack = 1U << 11,
  kRegsUser = 1U << 12,
  kStackUser = 1U << 13,
  kWeight = 1U << 14,
  kDataSrc = 1U << 15,
  kIdentifier = 1U << 16,
  kTransaction = 1U << 17,
  kRegsIntr = 1U << 18,
  kPhysAddr = 1U << 19,
  kAux = 1U << 20,
  kCgroup = 1U << 21,
  kDataPageSize = 1U << 22,
  kCodePageSize = 1U << 23,
  kWeightStruct = 1U << 24,
};

// perf_event_attr.type. Other values are PMUs that the kernel numbers at boot.
enum class EventType : uint32_t { kHardware, kSoftware, kTracepoint, kCache, kRaw, kBreakpoint };

struct Event {
  size_t index = 0;  // in Recording::events()
  std::string name;  // as perf shows it: "instructions:pp"
  EventType type = EventType::kHardware;
  uint64_t config = 0;
  uint32_t attr_size = 0;

  uint64_t period = 0;     // 0 if the event has a frequency
  uint64_t frequency = 0;  // in Hz; 0 if it has a period
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t branch_sample_type = 0;
  unsigned precise_ip = 0;
  bool exclude_user = false;
  bool exclude_kernel = false;
  bool sample_id_all = false;

  RegisterSet intr;
  RegisterSet user;
  bool narrow = false;      // samples may leave out high qwords that are zero
  bool allow_skid = false;  // vectors may be from a later moment than the IP

  uint64_t samples = 0;  // sample records in the recording that name this event

  bool has(Field field) const { return (sample_type & static_cast<uint64_t>(field)) != 0; }
};

}  // namespace perfregs
