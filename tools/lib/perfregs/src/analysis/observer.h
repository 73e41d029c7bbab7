// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The second pass over the samples, which reads what the plan asks for.
#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "analysis/callers.h"
#include "analysis/evidence.h"
#include "analysis/value_counter.h"

namespace perfregs::detail {

using AreaSightings = std::array<Sightings, kSigns>;

// A FlushSpell while it is being collected.
struct Spell {
  FlushSpell counts;  // but for its instruction and library
  uint64_t first_moment = UINT64_MAX;
  uint64_t last_moment = 0;
  // The lowest node of floating-point arithmetic that it was seen at.
  uint32_t node = kNone;
};
// The event, the input, the process, the thread and the two bits of the mode.
using SpellKey = std::tuple<uint32_t, size_t, int32_t, int32_t, bool, bool>;

struct Observations {
  Observations(const Inputs& inputs, const Census& census, const Plan& plan);

  // By node and by area. Null where nothing was seen.
  std::vector<std::unique_ptr<Evidence>> evidence;
  std::vector<std::unique_ptr<AreaSightings>> sightings;
  std::vector<ValueCounter> counters;
  CallTree calls;
  std::map<SpellKey, Spell> spells;
};

}  // namespace perfregs::detail
