// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/sums.h"

#include <cmath>

namespace perfregs::detail {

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
  sum.weight += more.weight;
  sum.lane_weight += more.lane_weight;
  sum.matching_weight += more.matching_weight;
  sum.matching_lane_weight += more.matching_lane_weight;
}

void operator+=(LaneValues& sum, const LaneValues& more) {
  sum.zero += more.zero;
  sum.denormal += more.denormal;
  sum.nan += more.nan;
  sum.infinite += more.infinite;
}

void operator+=(FloatWork& sum, const FloatWork& more) {
  sum.weight += more.weight;
  for (size_t n = 0; n < kUnseenReasons; ++n) sum.unseen[n] += more.unseen[n];
}

void operator+=(Usage& sum, const Usage& more) {
  sum.samples += more.samples;
  sum.weight += more.weight;
  sum.undecoded += more.undecoded;
  for (size_t width = 0; width < sum.widths.size(); ++width) {
    sum.widths[width] += more.widths[width];
    sum.width_weights[width] += more.width_weights[width];
  }
  sum.mask += more.mask;
  sum.mask_registers += more.mask_registers;
  sum.values += more.values;
  sum.value_registers += more.value_registers;
  sum.float_work += more.float_work;
}

// The lower end of Wilson's interval, at two standard deviations.
double sure_share(const Figure& figure) {
  const double p = figure.share();
  if (p == 0) return 0;
  const auto n = static_cast<double>(figure.samples);
  return (p + 2 / n - 2 * std::sqrt((std::abs(p * (1 - p)) + 1 / n) / n)) / (1 + 4 / n);
}

}  // namespace perfregs::detail
