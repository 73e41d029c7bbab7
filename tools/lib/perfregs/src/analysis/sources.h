// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// All that collect() works with. A Profile keeps it, for source lines and listings.
#pragma once

#include <future>
#include <span>

#include "analysis/observer.h"

namespace perfregs::detail {

// Each member is made of those before it.
class Sources {
 public:
  Sources(std::span<Recording> recordings, const AnalysisOptions& options)
      : inputs(recordings, options),
        census(take_census(inputs)),
        routines(inputs, census),
        plan(inputs, census, routines),
        observations(observe()) {}

  // Null if the samples showed nothing of that node, or if the plan lacks it.
  const Evidence* evidence_at(uint32_t routine, uint64_t address) const {
    const auto found = plan.node_numbers.find({routine, address});
    return found != plan.node_numbers.end() ? observations.evidence[found->second].get() : nullptr;
  }

  Inputs inputs;
  Census census;
  Routines routines;
  Plan plan;
  Observations observations;

 private:
  // Debug information is slow to open, and the second pass leaves the binaries alone meanwhile.
  Observations observe() {
    const auto policy = inputs.threads() > 1 ? std::launch::async : std::launch::deferred;
    auto opening = std::async(policy, [this] {
      for (const Routine& routine : routines.list) {
        const bool shown = routine.detailed && routine.binary != nullptr;
        if (shown && inputs.options().source_lines) routine.binary->debug_info();
      }
    });
    Observations seen(inputs, census, plan);
    opening.get();
    return seen;
  }
};

}  // namespace perfregs::detail
