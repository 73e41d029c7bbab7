// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Counts one thread's samples by instruction, and keeps register statistics where they can matter.
//
// A large program has tens of thousands of sampled instructions, and most are sampled once or
// twice. Those get a counter and no more. An instruction gets a Site if it is among the first, if
// it proves hot, or if it has lanes, which add to its function's figures.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "analysis/census.h"
#include "analysis/selection.h"
#include "analysis/site.h"

namespace perfregs {

// Aligned so that two threads' collectors share no cache line.
class alignas(64) Collector {
 public:
  // `budget` bounds the sum of Site::cost(). When it is spent, the colder half of the sites is
  // given up. Their functions lose nothing by that.
  Collector(const Recording& recording, const Machine& machine, const Selection& selection,
            size_t budget);

  void add(const Sample& sample);
  // The collector is spent afterwards.
  Census finish();

 private:
  // Small, since looking these up is most of the work on a large program.
  struct Counter {
    static constexpr uint32_t kUnused = 0;
    static constexpr uint32_t kExcluded = 1;
    static constexpr uint32_t kPlain = 2;
    static constexpr uint32_t kWantsSite = 3;  // at its next sample
    static constexpr uint32_t kFirstSite = 4;

    uint64_t position = 0;
    uint32_t samples = 0;      // but for those that its site has
    uint32_t state = kUnused;  // from kFirstSite up, says which site it has
  };

  // Open addressing.
  class CounterTable {
   public:
    // Unused if the position is new.
    Counter& find(uint64_t position) {
      const size_t mask = slots_.size() - 1;
      size_t slot = position * kGoldenRatio >> shift_;
      while (slots_[slot].position != position && slots_[slot].state != Counter::kUnused) {
        slot = (slot + 1) & mask;
      }
      return slots_[slot];
    }
    Counter& insert(uint64_t position, uint32_t state);
    std::span<Counter> slots() { return slots_; }

   private:
    std::vector<Counter> slots_ = std::vector<Counter>(16);
    unsigned shift_ = 60;
    size_t used_ = 0;
  };

  uint32_t first_state(const SiteKey& key, const Event& event) const;
  void add_site(Counter& counter, const SiteKey& key, const Sample& sample);
  void give_up_cold_sites();

  const Recording& recording_;
  const Selection& selection_;
  bool is_amd_;
  size_t budget_;
  uint32_t hot_;  // samples that earn a site

  Locator locator_;
  std::map<Region, CounterTable> tables_;
  Region last_region_;
  CounterTable* last_table_ = nullptr;
  std::vector<std::unique_ptr<Site>> sites_;
  size_t cost_ = 0;
  Census census_;
};

}  // namespace perfregs
