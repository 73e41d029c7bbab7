// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Sorts one thread's samples into sites.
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
    return {site.key().event, site.key().location.binary, site.function()};
  }
  auto operator<=>(const FunctionKey&) const = default;
};

// What is left of a site once it has been added to its function and its event.
struct Sums {
  void add(const Site& site, const Event& event);

  std::map<FunctionKey, Usage> functions;
  std::vector<EventReport> events;  // by index
};

// Aligned so that two threads' collectors share no cache line.
class alignas(64) Collector {
 public:
  // `budget` bounds the sum of Site::cost(). When it is spent, the colder half of the sites goes
  // into the sums. Functions lose nothing by that, and hot instructions never go.
  Collector(const Recording& recording, const Machine& machine, const Filters& filters,
            size_t budget);

  void add(const Sample& sample);
  // Leaves `other` empty.
  void merge(Collector& other);

  // The sites that are left, and the sums of all. The collector is spent afterwards.
  struct Result {
    std::vector<std::unique_ptr<Site>> sites;
    Sums sums;
  };
  Result finish();

 private:
  bool passes(const Sample& sample) const;
  bool passes(const Location& location) const;
  std::unique_ptr<Site>& slot_for(const SiteKey& key);
  Site& insert(std::unique_ptr<Site> site);
  void rebuild(size_t slots);
  void evict_cold_sites();

  const Recording& recording_;
  const Machine& machine_;
  const Filters& filters_;
  std::vector<char> event_passes_;
  bool is_amd_;
  size_t budget_;

  Locator locator_;
  std::vector<std::unique_ptr<Site>> slots_;  // open addressing; a power of two, at most half full
  size_t count_ = 0;
  size_t cost_ = 0;
  Sums sums_;
};

}  // namespace perfregs
