// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "symbols/address_space.h"

#include <algorithm>

namespace perfregs::detail {

void AddressSpace::index() {
  for (const Mapping& mapping : mappings_) {
    bounds_.push_back(mapping.start);
    bounds_.push_back(mapping.end);
  }
  std::sort(bounds_.begin(), bounds_.end());
  bounds_.erase(std::unique(bounds_.begin(), bounds_.end()), bounds_.end());
  bounds_.shrink_to_fit();

  const auto leaf = [&](uint64_t bound) {
    return static_cast<uint32_t>(std::lower_bound(bounds_.begin(), bounds_.end(), bound) -
                                 bounds_.begin() + bounds_.size());
  };
  for (uint32_t n = 0; n < mappings_.size(); ++n) {
    uint32_t low = leaf(mappings_[n].start);
    uint32_t high = leaf(mappings_[n].end);
    for (; low < high; low /= 2, high /= 2) {
      if (low % 2 != 0) nodes_.emplace_back(low++, n);
      if (high % 2 != 0) nodes_.emplace_back(--high, n);
    }
  }
  std::sort(nodes_.begin(), nodes_.end());
}

const Mapping* AddressSpace::find(uint64_t address, uint64_t moment, Validity& validity) const {
  const auto above = std::upper_bound(bounds_.begin(), bounds_.end(), address);
  if (above != bounds_.end()) validity.last_address = std::min(validity.last_address, *above - 1);
  if (above == bounds_.begin()) return nullptr;
  validity.first_address = std::max(validity.first_address, above[-1]);

  const Mapping* latest = nullptr;
  for (size_t node = above - 1 - bounds_.begin() + bounds_.size(); node != 0; node /= 2) {
    const auto later = std::partition_point(nodes_.begin(), nodes_.end(), [&](const auto& entry) {
      return entry.first != node ? entry.first < node : mappings_[entry.second].moment <= moment;
    });
    if (later != nodes_.end() && later->first == node) {
      validity.last_moment = std::min(validity.last_moment, mappings_[later->second].moment - 1);
    }
    if (later != nodes_.begin() && later[-1].first == node) {
      const Mapping* mapping = &mappings_[later[-1].second];
      if (latest == nullptr || mapping > latest) latest = mapping;
    }
  }
  if (latest != nullptr) validity.first_moment = std::max(validity.first_moment, latest->moment);
  return latest;
}

}  // namespace perfregs::detail
