// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Sorts the lanes of a vector by what they hold.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "perfregs/analysis.h"

namespace perfregs {

using Vector = std::array<uint64_t, 8>;

// Bit n: lane n.
struct LaneMasks {
  uint64_t zero = 0;  // for floats, of either sign
  uint64_t denormal = 0;
  uint64_t nan = 0;
  uint64_t infinite = 0;
};

constexpr uint64_t low_bits(unsigned count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : UINT64_MAX;
}

LaneMasks classify_lanes(const Vector& vector, ElementType type, unsigned lanes);
// The mask that AVX keeps in a vector.
uint64_t sign_bits(const Vector& vector, unsigned element_bytes, unsigned lanes);

inline void count_lanes(Figure& figure, unsigned lanes, uint64_t matching) {
  ++figure.samples;
  figure.lanes += lanes;
  if (matching == 0) return;
  ++figure.matching_samples;
  figure.matching_lanes += std::popcount(matching);
}

}  // namespace perfregs
