// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The registers that XSAVE holds.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace perfregs::detail::recorder {

// Which of them a machine has, and where they are in the standard form of the XSAVE area.
struct VectorLayout {
  static const VectorLayout& host();

  unsigned vectors() const { return zmm_high != 0 ? 32 : 16; }
  unsigned vector_qwords() const { return zmm_high != 0 ? 8 : ymm_high != 0 ? 4 : 2; }
  unsigned masks() const { return opmask != 0 ? 8 : 0; }
  unsigned extended_gprs() const { return egprs != 0 ? 16 : 0; }

  // Offsets, or 0 for what the machine lacks.
  size_t ymm_high = 0;
  size_t opmask = 0;
  size_t zmm_high = 0;
  size_t zmm16 = 0;
  size_t egprs = 0;
  size_t bytes = 0;  // up to the end of the last of them; 0 without XSAVE
};

struct VectorState {
  bool read(int tid);

  uint32_t mxcsr() const { return static_cast<uint32_t>(area[3]); }
  std::span<const uint64_t> qwords(size_t offset, size_t count) const {
    return std::span(area).subspan(offset / sizeof(uint64_t), count);
  }
  // A vector register is these pieces in a row, of which some may be empty.
  std::array<std::span<const uint64_t>, 3> vector(const VectorLayout& layout, unsigned n) const;

  std::array<uint64_t, 512> area;
};

}  // namespace perfregs::detail::recorder
