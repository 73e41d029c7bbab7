// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// A hash table by position in a binary. Looking into these is most of the work on a large program.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "symbols/machine.h"

namespace perfregs::detail {

// Open addressing. An entry has a `position`, and says whether it is `used()`.
template <typename Entry>
class PositionTable {
 public:
  // An unused entry if the position is new.
  const Entry& find(uint64_t position) const { return slots_[slot_of(position)]; }
  Entry& find(uint64_t position) { return slots_[slot_of(position)]; }

  void prefetch(uint64_t position) const { __builtin_prefetch(&slots_[home_of(position)]); }

  Entry& insert(const Entry& entry) {
    if (++used_ > slots_.size() / 2) {
      constexpr unsigned kGrowthBits = 2;
      const auto old = std::exchange(slots_, std::vector<Entry>(slots_.size() << kGrowthBits));
      shift_ -= kGrowthBits;
      for (const Entry& kept : old) {
        if (kept.used()) find(kept.position) = kept;
      }
    }
    return find(entry.position) = entry;
  }

  // In no order. The table is spent afterwards.
  std::vector<Entry> entries() && {
    std::erase_if(slots_, [](const Entry& entry) { return !entry.used(); });
    return std::move(slots_);
  }

 private:
  size_t home_of(uint64_t position) const { return position * kGoldenRatio >> shift_; }
  size_t slot_of(uint64_t position) const {
    size_t slot = home_of(position);
    while (slots_[slot].position != position && slots_[slot].used()) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slot;
  }

  std::vector<Entry> slots_ = std::vector<Entry>(16);
  unsigned shift_ = 60;
  size_t used_ = 0;
};

// One event's samples in one binary, with registers from the same side of their instruction.
struct Region {
  Binary* binary = nullptr;
  uint32_t event = 0;
  bool after = false;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison
  auto operator<=>(const Region&) const = default;
};

}  // namespace perfregs::detail
