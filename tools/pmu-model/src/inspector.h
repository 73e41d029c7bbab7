// SPDX-License-Identifier: GPL-2.0
// Lets a guest program see what its kernel wrote to the PMU. Serves the option inspect=on.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "profile.h"

namespace pmu {

class Inspector {
 public:
  // Its sub-leaf is the address of an MSR.
  static constexpr uint32_t kLeaf = 0x4f000001;

  void Written(uint32_t address, uint64_t value) {
    Write& last = writes_[address];
    last = {value, last.count + 1};
  }

  // The last value written in EDX:EAX, and the number of writes in EBX.
  Leaf Report(uint32_t address) const {
    const auto found = writes_.find(address);
    if (found == writes_.end()) return {};
    const auto [value, count] = found->second;
    return {.eax = static_cast<uint32_t>(value),
            .ebx = count,
            .edx = static_cast<uint32_t>(value >> 32)};
  }

 private:
  struct Write {
    uint64_t value;
    uint32_t count;
  };
  std::unordered_map<uint32_t, Write> writes_;
};

}  // namespace pmu
