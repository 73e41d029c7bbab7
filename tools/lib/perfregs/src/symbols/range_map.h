// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Looks up values by address, in ranges that may nest or overlap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace perfregs::detail {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return address >= start && address < end; }
};

template <typename Value>
class RangeMap {
 public:
  void add(AddressRange range, const Value& value) {
    entries_.push_back({range, range.end, value});
  }

  // After the last add().
  void index() {
    std::ranges::reverse(entries_);
    std::ranges::stable_sort(entries_, {}, start_of);
    for (size_t n = 1; n < entries_.size(); ++n) {
      entries_[n].reach = std::max(entries_[n].reach, entries_[n - 1].reach);
    }
  }

  // Of the ranges around an address, the one that starts last; of those, the first that was added.
  const Value* find(uint64_t address) const {
    auto entry = std::ranges::upper_bound(entries_, address, {}, start_of);
    while (entry != entries_.begin()) {
      --entry;
      if (entry->reach <= address) break;
      if (entry->range.contains(address)) return &entry->value;
    }
    return nullptr;
  }

 private:
  struct Entry {
    AddressRange range;
    uint64_t reach;  // the highest end so far
    Value value;
  };
  static uint64_t start_of(const Entry& entry) { return entry.range.start; }

  std::vector<Entry> entries_;
};

}  // namespace perfregs::detail
