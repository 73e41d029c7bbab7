// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Who called the sampled code, from call chains or from LBR call stacks.
#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/evidence.h"
#include "analysis/inputs.h"

namespace perfregs::detail {

bool has_call_stacks(const Event& event);

// The call paths of one batch of samples.
class CallLog {
 public:
  void add(const Sample& sample, Locator& locator, uint32_t area, Signs signs, double weight);

 private:
  friend class CallTree;
  struct Entry {
    uint32_t area;
    Signs signs;
    double weight;
    size_t frames;
  };

  std::vector<Entry> entries_;
  std::vector<Location> frames_;
};

class CallTree {
 public:
  using Paths = std::array<std::vector<CallPath>, kSigns>;

  // Empties the log. Only so many paths are kept whole, so the logs must come in the file's order.
  void take(CallLog& log);

  // The heaviest paths of an area for each sign, with shares of the weights given.
  Paths heaviest(uint32_t area, const std::array<Sightings, kSigns>& sightings,
                 Inputs& inputs) const;

 private:
  // By area, and by the bytes of the frames' locations.
  std::unordered_map<uint32_t, std::unordered_map<std::string, std::array<double, kSigns>>> paths_;
  size_t size_ = 0;
};

}  // namespace perfregs::detail
