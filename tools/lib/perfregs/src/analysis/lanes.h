// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Sorts the lanes of a vector by what they hold.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "perfregs/figures.h"

namespace perfregs::detail {

using Vector = std::array<uint64_t, 8>;

// Bit n: lane n.
struct LaneMasks {
  uint64_t zero = 0;  // for floats, of either sign
  uint64_t denormal = 0;
  uint64_t nan = 0;
  uint64_t infinite = 0;
  uint64_t negative = 0;  // the top bit, which is also where AVX keeps a mask
};

constexpr uint64_t low_bits(unsigned count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : UINT64_MAX;
}

using LaneClassifier = LaneMasks (*)(const Vector& vector, ElementType type, unsigned lanes);

// One for each kind of vector instructions that this CPU has, the fastest first.
std::vector<LaneClassifier> lane_classifiers();

}  // namespace perfregs::detail
