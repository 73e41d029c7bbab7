// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The rules about what a loop's lanes hold.
#include <algorithm>

#include "analysis/rules/rules.h"
#include "analysis/sums.h"

namespace perfregs::detail::rules {
namespace {

using FigureOf = std::function<Figure(const InstructionReport&)>;

// So many samples must have shown an odd value.
constexpr uint64_t kFewestSightings = 3;

Figure pooled(const Instructions& instructions, const FigureOf& figure_of) {
  Figure sum;
  for (const InstructionReport* one : instructions) sum += figure_of(*one);
  return sum;
}

// What a loop shows of an odd value, which only some of its arithmetic may meet.
struct Oddity {
  Instructions affected;
  const InstructionReport* named = nullptr;
  // Those that do the same as the named one, such as its unrolled copies, unless proven clean.
  Instructions alike;
};

Oddity look_for(const Instructions& arithmetic, const FigureOf& figure_of) {
  Oddity odd;
  for (const InstructionReport* one : arithmetic) {
    if (figure_of(*one).matching_samples != 0) odd.affected.push_back(one);
  }
  if (odd.affected.empty()) return odd;
  odd.named = worst_of(odd.affected, [&](const InstructionReport& one) {
    const Figure figure = figure_of(one);
    return sure_share(figure) * std::max(one.circumstances.work, figure.weight);
  });
  for (const InstructionReport* one : arithmetic) {
    const Figure figure = figure_of(*one);
    if (one->operation == odd.named->operation && one->width == odd.named->width &&
        (figure.matching_samples != 0 || figure.samples < kFewestSamples)) {
      odd.alike.push_back(one);
    }
  }
  return odd;
}

// Odd values are everyday fare for comparisons: a search for the minimum starts at infinity.
bool computes(const InstructionReport& one) {
  return one.circumstances.float_arithmetic && one.operation != Operation::kCompare;
}

Figure nans_of(const InstructionReport& one) { return one.values.nan; }

// Programs mark what is impossible or masked with an infinity, and then add to it or scale it. So
// one counts only where it is made, or where a positive one is multiplied or divided.
Figure infinities_of(const InstructionReport& one) {
  const Circumstances& circumstances = one.circumstances;
  const Figure& infinite = one.values.infinite;
  if (circumstances.infinity_made.matching_samples != 0) return infinite;
  const bool scales = one.operation == Operation::kMultiply || one.operation == Operation::kDivide;
  if (!scales || 2 * circumstances.negative_infinite.matching_lanes > infinite.matching_lanes) {
    return {.samples = infinite.samples,
            .lanes = infinite.lanes,
            .weight = infinite.weight,
            .lane_weight = infinite.lane_weight};
  }
  return infinite;
}

// Whether the program masks with minus infinity, as a softmax does. What is masked becomes zero.
bool masks_with_infinity(const Case& c) {
  return std::ranges::any_of(c.profile.instructions, [&](const InstructionReport& one) {
    return one.event == c.event.event && sure_share(one.circumstances.negative_infinite) >= 0.1;
  });
}

}  // namespace

std::optional<Finding> denormals(const Case& c) {
  // A pass of a loop takes about so many times as long when it meets a denormal.
  constexpr double kSlowdown = 10;
  constexpr double kSlowdownOnAmd = 2;
  constexpr double kLeastGain = 0.01;

  const Sightings& looked = c.scope.with(Sign::kNumbers);
  const Sightings& seen = c.scope.with(Sign::kDenormal);
  if (looked.samples < kFewestSamples || seen.samples < kFewestSightings) return std::nullopt;
  const FigureOf figure_of = [](const InstructionReport& one) { return one.values.denormal; };
  const Oddity odd = look_for(c.select([](const InstructionReport& one) {
    return computes(one) && !one.circumstances.half_precision;
  }),
                              figure_of);
  if (odd.named == nullptr) return std::nullopt;

  // One denormal lane stalls the whole instruction.
  const Figure figure = pooled(odd.alike, figure_of);
  const double stalled = std::max(figure.share_of_samples(), ratio_of(seen.weight, looked.weight));
  Finding found = c.finding(Finding::Kind::kDenormals, *odd.named, odd.affected.size(),
                            stalled * c.weight_of_blocks(odd.affected), Sign::kDenormal);
  found.share = figure.share();
  found.samples = std::min(figure.samples, looked.samples);
  // A timer has measured the stalls already, but a count of instructions has not.
  const auto gain_at = [&](double slowdown) {
    const double extra = found.stake * (slowdown - 1);
    return c.event.counts_executions ? extra / (1 + extra) : extra / slowdown;
  };
  if (stalled < 0.01 || gain_at(kSlowdown) < kLeastGain) return std::nullopt;
  found.gain = gain_at(c.profile.amd ? kSlowdownOnAmd : kSlowdown);
  return found;
}

std::optional<Finding> non_finite(const Case& c) {
  constexpr double kLeastShare = 0.01;  // of the loop's lanes, and of the event

  const Sightings& looked = c.scope.with(Sign::kNumbers);
  if (looked.samples < kFewestSamples) return std::nullopt;
  const Instructions arithmetic = c.select([](const InstructionReport& one) {
    return computes(one) && !one.circumstances.may_be_dropped;
  });
  const Oddity nans = look_for(arithmetic, nans_of);
  const Oddity infinities = look_for(arithmetic, infinities_of);
  const bool mostly_nans =
      pooled(nans.alike, nans_of).share() >= pooled(infinities.alike, infinities_of).share();
  const Oddity& odd = mostly_nans ? nans : infinities;
  if (odd.named == nullptr) return std::nullopt;

  const Figure nan = pooled(odd.alike, nans_of);
  const Figure infinite = pooled(odd.alike, infinities_of);
  const double share = std::min(1.0, nan.share() + infinite.share());
  Finding found = c.finding(Finding::Kind::kNonFinite, *odd.named, odd.affected.size(),
                            share * c.weight_of_blocks(odd.affected),
                            mostly_nans ? Sign::kNan : Sign::kInfinite);
  found.share = share;
  found.nan_share = nan.share();
  found.samples = std::min((mostly_nans ? nan : infinite).samples, looked.samples);
  // They cost no time, but all the work on them is lost.
  found.gain = found.stake;
  if (nan.matching_samples + infinite.matching_samples < kFewestSightings || share < kLeastShare ||
      found.stake < kLeastShare) {
    return std::nullopt;
  }
  return found;
}

std::optional<Finding> zero_lanes(const Case& c) {
  // A little under a half, so that chance does not hide a matrix that is half zeros.
  constexpr double kLeastShare = 0.45;
  constexpr double kLeastStake = 0.03;

  const FigureOf figure_of = [](const InstructionReport& one) { return one.values.zero; };
  Instructions products = c.select([](const InstructionReport& one) {
    return one.operation == Operation::kMultiply && !one.circumstances.zeros_computed &&
           one.values.zero.samples != 0;
  });
  if (pooled(products, figure_of).share() >= kLeastShare && masks_with_infinity(c)) {
    std::erase_if(products, [](const auto* one) { return !one->circumstances.accumulates; });
  }
  const Figure figure = pooled(products, figure_of);
  const uint64_t samples = std::min(figure.samples, c.scope.samples);
  if (samples < kFewestSamples || figure.share() < kLeastShare) return std::nullopt;

  const InstructionReport& named = *worst_of(
      products, [](const InstructionReport& one) { return one.values.zero.matching_lane_weight; });
  Finding found = c.finding(Finding::Kind::kZeroLanes, named, products.size(),
                            figure.share() * c.weight_of_blocks(products), Sign::kZero);
  found.share = figure.share();
  found.samples = samples;
  // A zero costs no more than any number, and a sparse format pays only if nearly all are zero.
  found.gain = 0.05 * found.stake * found.share;
  if (found.stake < kLeastStake) return std::nullopt;
  return found;
}

std::optional<Finding> sparse_mask(const Case& c) {
  constexpr double kMostActive = 0.5;
  constexpr double kLeastStake = 0.02;

  const auto is_arithmetic = [](const InstructionReport& one) {
    return one.width > Width::kScalar && one.operation != Operation::kMove &&
           one.operation != Operation::kSelect && one.operation != Operation::kCompare;
  };
  const Instructions masked = c.select(
      [&](const InstructionReport& one) { return is_arithmetic(one) && one.mask.samples != 0; });
  const Figure figure = pooled(masked, [](const InstructionReport& one) { return one.mask; });
  const uint64_t samples = std::min(figure.samples, c.scope.samples);
  if (samples < kFewestSamples || figure.share() > kMostActive) return std::nullopt;

  // A masked correction among much other arithmetic is how vector code treats its special cases.
  const double part = ratio_of(executions(masked), executions(c.select(is_arithmetic)));
  const InstructionReport& named = *worst_of(masked, [](const InstructionReport& one) {
    return (1 - one.mask.share()) * one.circumstances.work;
  });
  Finding found =
      c.finding(Finding::Kind::kSparseMask, named, masked.size(),
                (1 - figure.share()) * part * c.weight_of_blocks(masked), Sign::kSparseMask);
  found.share = figure.share();
  found.samples = samples;
  found.gain = 0.5 * found.stake;
  if (part < 0.3 || found.stake < kLeastStake) return std::nullopt;
  return found;
}

}  // namespace perfregs::detail::rules
