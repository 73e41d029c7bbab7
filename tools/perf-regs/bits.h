// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace perfregs::cli {

// The numbers of the registers in a mask, in ascending order.
inline std::vector<unsigned> set_bits(uint64_t mask) {
  std::vector<unsigned> bits;
  for (; mask != 0; mask &= mask - 1) bits.push_back(std::countr_zero(mask));
  return bits;
}

}  // namespace perfregs::cli
