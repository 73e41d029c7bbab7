// SPDX-License-Identifier: GPL-2.0
// What the samples of a recording hold. Damaged ones are left out.
#pragma once

#include <cstdint>
#include <vector>

#include "perfregs/recording.h"

namespace perfregs::cli {

struct SideCounts {
  uint64_t collected = 0;
  uint64_t with_vectors = 0;
};

struct EventCounts {
  uint64_t samples = 0;
  uint64_t exact_ip = 0;
  SideCounts intr;
  SideCounts user;
};

struct SampleCounts {
  std::vector<EventCounts> events;
  uint64_t samples = 0;
  uint64_t first_time = ~uint64_t{0};
  uint64_t last_time = 0;

  bool timed() const { return first_time <= last_time; }
};

SampleCounts count_samples(Recording& recording);

}  // namespace perfregs::cli
