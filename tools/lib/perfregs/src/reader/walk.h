// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The pass over the samples.
#pragma once

#include <bitset>
#include <functional>

#include "perfregs/recording.h"
#include "reader/index.h"

namespace perfregs::detail {

// A set of offsets in a page. The offset of an instruction is the same wherever its file is mapped.
constexpr uint64_t kPageBytes = 4096;
using PageOffsets = std::bitset<kPageBytes>;

// What every batch of a walk is.
class SkimmableBatch : public Batch {
 public:
  // The next sample whose IP has one of these offsets. The others are not parsed, so damage in them
  // goes unnoticed.
  virtual const Sample* next_at(const PageOffsets& offsets) = 0;

 protected:
  ~SkimmableBatch() = default;
};

// See Recording::for_each_batch. Returns the damaged samples.
ProblemLog walk(const Index& index, unsigned threads, const std::function<void(Batch&)>& work,
                const std::function<void(unsigned)>& in_order,
                const Recording::ProgressHandler& progress);

}  // namespace perfregs::detail
