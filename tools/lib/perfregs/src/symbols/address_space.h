// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The mappings of one address space over its whole life.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace perfregs::detail {

class Binary;

struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t moment = 0;  // from then on, it hides whatever was there
  uint64_t bias = 0;    // an address plus this is a position in the binary
  Binary* binary = nullptr;
};

// The addresses and moments, both ends included, for which an answer holds.
struct Validity {
  static constexpr uint64_t kMax = std::numeric_limits<uint64_t>::max();

  uint64_t first_address = 0;
  uint64_t last_address = kMax;
  uint64_t first_moment = 0;
  uint64_t last_moment = kMax;

  bool covers(uint64_t address, uint64_t moment) const {
    return address >= first_address && address <= last_address && moment >= first_moment &&
           moment <= last_moment;
  }
};

// perf records no unmapping: the latest mapping over an address is the one in force. To find it for
// any moment, the mappings hang in a segment tree over their bounds. That stays fast for a JIT that
// maps one range a million times.
class AddressSpace {
 public:
  // In order of moment.
  void add(const Mapping& mapping) { mappings_.push_back(mapping); }
  const std::vector<Mapping>& mappings() const { return mappings_; }
  // After the last add().
  void index();

  // Null if nothing was mapped there. Narrows `validity` to where the answer is the same.
  const Mapping* find(uint64_t address, uint64_t moment, Validity& validity) const;

 private:
  std::vector<Mapping> mappings_;
  std::vector<uint64_t> bounds_;                      // leaf n covers [bounds_[n], bounds_[n + 1])
  std::vector<std::pair<uint32_t, uint32_t>> nodes_;  // (tree node, mapping), sorted
};

}  // namespace perfregs::detail
