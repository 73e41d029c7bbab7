// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Finds the most frequent values of a stream in a fixed amount of memory.
#pragma once

#include <cstdint>
#include <vector>

#include "perfregs/analysis.h"

namespace perfregs {

// The summary of Misra and Gries, which never loses a value that makes up more than 1/17 of the
// stream. Its own weights would undercount by as much, so they only decide what stays: the count
// that is reported is that of the hits since a value last came in.
class ValueCounter {
 public:
  static constexpr size_t kCapacity = 16;

  explicit ValueCounter(unsigned qwords = 1) : extra_(qwords > 1 ? qwords : 0) {}

  // For a counter of one qword.
  void add(uint64_t value) { count(value, nullptr); }
  void add(const uint64_t* qwords);
  void merge(const ValueCounter& other);

  uint64_t samples() const { return samples_; }
  // Scalars that are equal under `mask` count as one value.
  ValueProfile profile(uint64_t mask = UINT64_MAX) const;

 private:
  // An entry is these words, and then those of a wide value. A scalar is its own key.
  enum Word { kKey, kWeight, kHits, kValue };

  size_t stride() const { return kValue + extra_; }

  void count(uint64_t key, const uint64_t* value) {
    ++samples_;
    uint64_t* const end = words_.data() + words_.size();
    for (uint64_t* entry = words_.data(); entry != end; entry += stride()) {
      if (entry[kKey] != key) continue;
      ++entry[kWeight];
      ++entry[kHits];
      return;
    }
    miss(key, value);
  }
  void miss(uint64_t key, const uint64_t* value);

  std::vector<uint64_t> words_;
  uint64_t samples_ = 0;
  uint8_t extra_;
  bool complete_ = true;
};

}  // namespace perfregs
