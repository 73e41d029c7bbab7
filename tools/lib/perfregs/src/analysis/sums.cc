// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/sums.h"

#include <algorithm>

namespace perfregs {

void operator+=(Coverage& sum, const Coverage& more) {
  sum.exact += more.exact;
  sum.skidded += more.skidded;
  sum.not_collected += more.not_collected;
}

void operator+=(Figure& sum, const Figure& more) {
  sum.samples += more.samples;
  sum.lanes += more.lanes;
  sum.matching_samples += more.matching_samples;
  sum.matching_lanes += more.matching_lanes;
}

void operator+=(LaneValues& sum, const LaneValues& more) {
  sum.zero += more.zero;
  sum.denormal += more.denormal;
  sum.nan += more.nan;
  sum.infinite += more.infinite;
}

void operator+=(LaneHeat& sum, const LaneHeat& more) {
  sum.active += more.active;
  sum.valued += more.valued;
  sum.zero += more.zero;
  sum.denormal += more.denormal;
  sum.nan += more.nan;
  sum.infinite += more.infinite;
}

void operator+=(Usage& sum, const Usage& more) {
  sum.samples += more.samples;
  sum.at_stake += more.at_stake;
  sum.undecoded += more.undecoded;
  for (size_t width = 0; width < sum.widths.size(); ++width)
    sum.widths[width] += more.widths[width];
  sum.mask += more.mask;
  sum.mask_registers += more.mask_registers;
  sum.values += more.values;
  sum.value_registers += more.value_registers;
}

void operator+=(EventReport& sum, const EventReport& more) {
  sum.samples += more.samples;
  sum.undecodable += more.undecodable;
  sum.kernel += more.kernel;
  sum.lacking_vectors += more.lacking_vectors;
  sum.lacking_masks += more.lacking_masks;
  sum.vector_qwords_needed = std::max(sum.vector_qwords_needed, more.vector_qwords_needed);
  sum.gprs += more.gprs;
  sum.vectors += more.vectors;
}

}  // namespace perfregs
