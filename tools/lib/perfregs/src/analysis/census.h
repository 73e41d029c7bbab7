// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The first pass over the samples: how many each address has, and their weight.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/inputs.h"
#include "analysis/position_table.h"

namespace perfregs::detail {

struct Count {
  uint64_t position = 0;
  uint64_t samples = 0;
  double weight = 0;

  bool used() const { return samples != 0; }
};

struct RegionCounts {
  Region region = {};
  std::vector<Count> counts = {};  // by position
  // Of the region's earliest sample.
  size_t input = 0;
  uint64_t moment = UINT64_MAX;
  int32_t pid = 0;
  bool is_64_bit = true;
};

struct Census {
  // In an order that depends on the recordings alone. Each has the binary of its own recording.
  std::vector<RegionCounts> regions;
  // By index, with the samples, the weight and the coverage.
  std::vector<EventReport> events;
  TimeRange times{UINT64_MAX, 0};
  // Whether each sample's position has the same offset in its page as its IP. The mappings that
  // perf inject --jit makes up start anywhere.
  bool page_aligned = true;
};

Census take_census(const Inputs& inputs);

}  // namespace perfregs::detail
