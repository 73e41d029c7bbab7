// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Every sampled instruction with its count, and their sums by function and by event.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "analysis/site.h"

namespace perfregs {

struct FunctionKey {
  uint32_t event = 0;
  Binary* binary = nullptr;
  const FunctionSymbol* symbol = nullptr;

  static FunctionKey of(const Site& site) {
    return {site.key().region.event, site.key().region.binary, site.function()};
  }
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison
  auto operator<=>(const FunctionKey&) const = default;
};

struct Tally {
  uint64_t position = 0;
  uint64_t samples = 0;
  std::unique_ptr<Site> site;  // null for most
};

struct Census {
  // Takes in what another thread collected.
  void merge(Census other);
  // After the last merge: adds each tally to its function and its event.
  void sum_up(const Recording& recording, unsigned threads);

  std::map<Region, std::vector<Tally>> tallies;  // by position
  std::map<FunctionKey, Usage> functions;
  std::vector<EventReport> events;  // by index
};

// The tally's site, made without register statistics if it had none.
Site& site_of(Tally& tally, const Region& region, const Recording& recording);

}  // namespace perfregs
