// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The layout of perf_event_attr in Linux 7.4, whatever the age of this machine's kernel headers.
// Programs that only read recordings want event.h instead.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace perfregs {

// The fields that the library has no use for are left as padding.
struct AttrLayout {
  uint32_t type = 0;
  uint32_t size = sizeof(AttrLayout);
  uint64_t config = 0;
  uint64_t period = 0;  // or the frequency
  uint64_t sample_type = 0;
  uint64_t read_format = 0;
  uint64_t flags = 0;  // all the bit fields
  std::array<uint64_t, 3> after_flags{};
  uint64_t branch_sample_type = 0;
  uint64_t regs_user = 0;
  uint64_t after_regs_user = 0;
  uint64_t regs_intr = 0;
  std::array<uint64_t, 5> after_regs_intr{};

  uint16_t simd_enabled = 0;
  uint16_t predicate_qwords = 0;
  uint16_t vector_qwords = 0;
  uint16_t reserved = 0;
  uint32_t predicates_intr = 0;
  uint32_t predicates_user = 0;
  uint64_t vectors_intr = 0;
  uint64_t vectors_user = 0;

  // The bits of simd_enabled. The last two count only if the rest of it is exactly kSimdEnabled.
  static constexpr uint16_t kSimdEnabled = 1;
  static constexpr uint16_t kSimdAllowSkid = 0x4000;
  static constexpr uint16_t kSimdNarrow = 0x8000;
};
static_assert(offsetof(AttrLayout, simd_enabled) == 144 && sizeof(AttrLayout) == 176);

}  // namespace perfregs
