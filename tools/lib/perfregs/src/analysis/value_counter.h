// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Finds the most frequent values of a stream in a fixed amount of memory.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "perfregs/figures.h"

namespace perfregs::detail {

// The summary of Misra and Gries, which never loses a value that makes up more than 1/17 of the
// stream. Its own credits would undercount by as much, so they only decide what stays: the count
// that is reported is that of the hits since a value last came in. The result depends on the order
// of the stream.
class ValueCounter {
 public:
  static constexpr size_t kCapacity = 16;

  explicit ValueCounter(unsigned qwords = 1) : qwords_(qwords) {}

  // What stands for a value. A value of one qword is its own key.
  static uint64_t key_of(const uint64_t* value, unsigned qwords);

  void add(uint64_t key, const uint64_t* value, double weight);

  // Values of one qword that are equal under `mask` count as one.
  ValueProfile profile(uint64_t mask = UINT64_MAX) const;

 private:
  struct Entry {
    uint64_t credit = 0;  // 0 if the entry is free
    uint64_t hits = 0;
    double weight = 0;
  };
  struct Table {
    std::array<uint64_t, kCapacity> keys{};
    std::array<Entry, kCapacity> entries;
    uint32_t used = 0;             // bit n: entry n
    std::vector<uint64_t> values;  // those of more than one qword
  };

  std::unique_ptr<Table> table_;
  uint64_t samples_ = 0;
  double weight_ = 0;
  unsigned qwords_;
  bool complete_ = true;
};

}  // namespace perfregs::detail
