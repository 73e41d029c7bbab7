// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/verdict.h"

#include <bit>
#include <cmath>

#include "analysis/sums.h"

namespace perfregs::detail {

Verdict::Verdict(const Node& node, const Evidence& evidence) : node_(node), evidence_(evidence) {
  const Roles& roles = node.roles;
  chosen_[LaneTally::kZero] = choose(LaneTally::kZero, evidence.zeros,
                                     roles.zero_inputs | roles.zero_result, roles.zero_inputs);
  if (!node.instruction->traits.float_arithmetic) return;
  for (const auto property : {LaneTally::kDenormal, LaneTally::kNan, LaneTally::kInfinite}) {
    chosen_[property] = choose(property, evidence.numbers,
                               roles.number_inputs | roles.number_result, roles.number_inputs);
  }
  chosen_[LaneTally::kNegativeInfinite] = chosen_[LaneTally::kInfinite];
}

// `needed` are the operands that must all have been seen before it can be said that none matches.
const LaneTally* Verdict::choose(LaneTally::Property property, const LaneTally& whole,
                                 unsigned operands, unsigned needed) const {
  const LaneTally* best = whole.samples() != 0 ? &whole : nullptr;
  double to_beat = whole.figure(property).share();
  const LaneTally* least_seen = nullptr;
  for (; operands != 0; operands &= operands - 1) {
    const unsigned k = std::countr_zero(operands);
    const LaneTally& operand = evidence_.operands[k];
    const double share = sure_share(operand.figure(property));
    if (share > to_beat) std::tie(best, to_beat) = std::tuple(&operand, share);
    if ((needed >> k & 1) != 0 &&
        (least_seen == nullptr || operand.samples() < least_seen->samples())) {
      least_seen = &operand;
    }
  }
  return best != nullptr ? best : least_seen;
}

Figure Verdict::figure(LaneTally::Property property) const {
  return chosen_[property] != nullptr ? chosen_[property]->figure(property) : Figure();
}

void Verdict::describe(Usage& usage) const {
  usage.mask = evidence_.mask.figure(LaneTally::kZero);
  usage.mask_registers = evidence_.mask_registers;
  usage.values = {figure(LaneTally::kZero), figure(LaneTally::kDenormal), figure(LaneTally::kNan),
                  figure(LaneTally::kInfinite)};
  usage.value_registers = evidence_.value_registers;
}

void Verdict::describe(Circumstances& circumstances) const {
  circumstances.negative_infinite = figure(LaneTally::kNegativeInfinite);
  circumstances.nan_made = evidence_.nan_made.figure();
  circumstances.infinity_made = evidence_.infinity_made.figure();
  circumstances.nan_suspected = evidence_.nan_suspected.figure();
  circumstances.traps = evidence_.traps;
  circumstances.trap_causes = evidence_.trap_causes;

  // It goes by the input with the most zeros, or by all if none was seen with any.
  unsigned zero_inputs = node_.roles.zero_inputs;
  double most = 0;
  for (unsigned rest = zero_inputs; rest != 0; rest &= rest - 1) {
    const unsigned k = std::countr_zero(rest);
    const double share = sure_share(evidence_.operands[k].figure(LaneTally::kZero));
    if (share > most) std::tie(zero_inputs, most) = std::tuple(1U << k, share);
  }
  const unsigned computed = zero_inputs & node_.flow->computed_inputs;
  circumstances.zeros_computed = most > 0 ? computed != 0 : computed == zero_inputs;
}

std::vector<LaneHeat> Verdict::heat() const {
  // The figures may rest on different samples. Their shares are put on the scale of the largest.
  const LaneTally* scale = &evidence_.zeros;
  for (const LaneTally* tally : chosen_) {
    if (tally != nullptr && tally->samples() > scale->samples()) scale = tally;
  }
  const auto part = [](uint64_t samples, double share) -> uint64_t {
    return std::llround(static_cast<double>(samples) * share);
  };
  std::vector<LaneHeat> heat(node_.instruction->traits.lanes);
  for (unsigned lane = 0; lane < heat.size(); ++lane) {
    const uint64_t valued = part(scale->samples(), scale->active_share(lane));
    const auto of = [&](LaneTally::Property property) {
      const LaneTally* const tally = chosen_[property];
      return tally != nullptr ? part(valued, tally->lane_share(property, lane)) : 0;
    };
    heat[lane] = {part(evidence_.mask.samples(), evidence_.mask.lane_share(LaneTally::kZero, lane)),
                  valued,
                  of(LaneTally::kZero),
                  of(LaneTally::kDenormal),
                  of(LaneTally::kNan),
                  of(LaneTally::kInfinite)};
  }
  return heat;
}

}  // namespace perfregs::detail
