// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Decides what is worth telling.
#pragma once

#include <span>
#include <vector>

#include "analysis/census.h"

namespace perfregs {

struct Stake {
  const Site* site = nullptr;
  uint64_t samples = 0;
};

struct SiteFinding {
  Finding finding;            // but for its `instruction`
  std::vector<Stake> stakes;  // the worst first
};

// In no particular order.
std::vector<SiteFinding> find_troubles(const Census& census, std::span<const Event> events);

}  // namespace perfregs
