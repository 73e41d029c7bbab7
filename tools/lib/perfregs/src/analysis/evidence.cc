// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/evidence.h"

#include <algorithm>
#include <bit>

#include "analysis/sums.h"

namespace perfregs::detail {
namespace {

constexpr unsigned kHeatRows = LaneTally::kProperties;

// Takes one view of one sample into an instruction's evidence.
class Witness {
 public:
  Witness(Evidence& evidence, const Node& node, const Link* links, const Observation& sample)
      : evidence_(evidence),
        node_(node),
        roles_(node.roles),
        traits_(node.instruction->traits),
        links_(links),
        sample_(sample),
        active_(low_bits(traits_.lanes)),
        kept_(active_) {}

  Signs testify(const View& view) {
    if (roles_.mask != 0) {
      read_mask(links_[std::countr_zero(roles_.mask)].slot);
      active_ = kept_;
    } else if (node_.flow->inherited_mask) {
      read_mask(view.inherited_mask);
    }
    // Without the mask, there is no telling which lanes are left over from other work.
    read_watches(view.own, roles_.mask != 0 ? mask_quality_ : Quality::kExact);
    if (visible_ == 0) return signs_;
    if ((visible_ & (roles_.zero_inputs | roles_.zero_result)) != 0) weigh_zeros();
    if (traits_.float_arithmetic) weigh_numbers();
    return signs_;
  }

 private:
  void read_mask(uint16_t slot) {
    kept_ = 0;
    if (slot == Link::kAbsent) return;
    const Reading& reading = sample_.readings[slot];
    mask_quality_ = reading.quality;
    count(evidence_.mask_registers, mask_quality_);
    if (mask_quality_ != Quality::kExact) return;
    kept_ = reading.masks.negative & active_;
    evidence_.mask.add({.zero = kept_}, active_, traits_.lanes, sample_.weight);
    if (traits_.lanes >= 2 * std::popcount(kept_)) signs_ |= sign_bit(Sign::kSparseMask);
  }

  void read_watches(bool own, Quality at_best) {
    const size_t operands = node_.instruction->operands.size();
    std::optional<Quality> worst;
    std::optional<Quality> worst_lanes;
    for (size_t k = 0; k < node_.watches.size(); ++k) {
      if (links_[k].slot == Link::kAbsent) continue;
      const Reading& reading = sample_.readings[links_[k].slot];
      if (reading.absent) continue;
      const bool has_lanes = k < operands && (roles_.lanes >> k & 1) != 0;
      const Quality quality = has_lanes ? std::max(reading.quality, at_best) : reading.quality;
      count(evidence_.coverage[k], quality);
      if (k < operands) worst = std::max(worst.value_or(quality), quality);
      if (!has_lanes) continue;
      worst_lanes = std::max(worst_lanes.value_or(quality), quality);
      if (quality == Quality::kExact) read_lanes(k, reading);
    }
    if (own) count(evidence_.registers, worst.value_or(sample_.any_register));
    if (worst_lanes) count(evidence_.value_registers, *worst_lanes);
  }

  void read_lanes(size_t k, const Reading& reading) {
    const RegisterUse& use = node_.watches[k];
    LaneMasks masks = reading.masks;
    if (!use.is_number || (use.is_result() ? sample_.flush.results : sample_.flush.inputs)) {
      masks.denormal = 0;
    }
    if (!use.is_number) masks.nan = masks.infinite = 0;
    const bool lined_up = use.lanes == traits_.lanes;
    if (use.lanes == 1 && !lined_up) {
      for (uint64_t* bits :
           {&masks.zero, &masks.denormal, &masks.nan, &masks.infinite, &masks.negative}) {
        *bits = -*bits;
      }
    } else if (!lined_up) {
      return evidence_.operands[k].add(masks, low_bits(use.lanes), use.lanes, sample_.weight);
    }
    // A lane that is thrown away still takes its time on a denormal, but its value does not matter.
    masks.denormal &= active_;
    masks.zero &= kept_;
    masks.nan &= kept_;
    masks.infinite &= kept_;
    evidence_.operands[k].add(masks, active_, traits_.lanes, sample_.weight);
    masks_[k] = masks;
    visible_ |= 1U << k;
    if (!reading.other_pass) together_ |= 1U << k;
  }

  LaneMasks any_of(unsigned operands) const {
    LaneMasks any;
    for (; operands != 0; operands &= operands - 1) {
      const LaneMasks& masks = masks_[std::countr_zero(operands)];
      any.zero |= masks.zero;
      any.denormal |= masks.denormal;
      any.nan |= masks.nan;
      any.infinite |= masks.infinite;
      any.negative |= masks.negative & masks.infinite;
    }
    return any;
  }

  bool has_all(unsigned operands) const { return operands != 0 && (operands & ~together_) == 0; }

  void weigh_zeros() {
    const unsigned witnesses = roles_.zero_inputs | roles_.zero_result;
    if (has_all(roles_.zero_inputs) || has_all(roles_.zero_result)) {
      evidence_.zeros.add({.zero = any_of(together_ & witnesses).zero}, active_, traits_.lanes,
                          sample_.weight);
    }
    const uint64_t zeros = any_of(visible_ & witnesses).zero;
    if (traits_.operation == Operation::kMultiply && zeros != 0 &&
        2 * std::popcount(zeros) >= std::popcount(active_)) {
      signs_ |= sign_bit(Sign::kZero);
    }
  }

  void weigh_numbers() {
    const unsigned numbers = roles_.number_inputs | roles_.number_result;
    if ((visible_ & numbers) == 0) return;
    const bool has_inputs = has_all(roles_.number_inputs);
    const bool has_result = has_all(roles_.number_result);
    const LaneMasks made = has_inputs ? weigh_what_is_made(has_result) : LaneMasks();
    if (has_inputs || (has_result && !traits_.absorbs)) {
      const LaneMasks any = any_of(together_ & numbers);
      evidence_.numbers.add(
          {0, any.denormal, any.nan | made.nan, any.infinite | made.infinite, any.negative},
          active_, traits_.lanes, sample_.weight);
    }
    if (traits_.operation == Operation::kCompare) return;

    if (!has_inputs && has_result && (together_ & roles_.number_inputs) != 0) weigh_suspicion();
    const LaneMasks any = any_of(visible_ & numbers);
    signs_ |= sign_bit(Sign::kNumbers);
    if (any.denormal != 0) signs_ |= sign_bit(Sign::kDenormal);
    if (node_.flow->may_be_dropped) return;
    if ((any.nan | made.nan) != 0) signs_ |= sign_bit(Sign::kNan);
    if (made.nan != 0) signs_ |= sign_bit(Sign::kNanMade);
    if ((any.infinite | made.infinite) != 0) signs_ |= sign_bit(Sign::kInfinite);
  }

  // The two inputs that the operation combines, which may be one register. A divisor comes last.
  std::pair<const LaneMasks&, const LaneMasks&> pair() const {
    const unsigned inputs = traits_.fused ? roles_.zero_inputs : roles_.number_inputs;
    return {masks_[std::countr_zero(inputs)], masks_[std::bit_width(inputs) - 1]};
  }

  // The lanes in which the operation is invalid, by IEEE 754.
  uint64_t invalid_lanes() const {
    const auto [a, b] = pair();
    switch (traits_.operation) {
      case Operation::kMultiply:
        return (a.zero & b.infinite) | (a.infinite & b.zero);
      case Operation::kDivide:
        return (a.zero & b.zero) | (a.infinite & b.infinite);
      case Operation::kSquareRoot:
        return a.negative & ~a.zero & kept_;
      default:
        return traits_.sign == 0 ? 0
                                 : a.infinite & b.infinite &
                                       (a.negative ^ (traits_.sign > 0 ? b.negative : ~b.negative));
    }
  }

  // Returns the lanes with a new NaN or infinity. Where the result is gone or yet to come, the
  // inputs tell.
  LaneMasks weigh_what_is_made(bool has_result) {
    if (roles_.number_result == 0 || traits_.operation == Operation::kCompare ||
        (traits_.fused && !has_all(roles_.zero_inputs))) {
      return {};
    }
    const LaneMasks inputs = any_of(roles_.number_inputs);
    const LaneMasks result = any_of(has_result ? roles_.number_result : 0);
    const uint64_t nans = (has_result ? result.nan : invalid_lanes()) & ~inputs.nan;
    uint64_t infinities = result.infinite;
    if (traits_.operation == Operation::kDivide) infinities |= pair().second.zero & ~nans;
    infinities &= ~(inputs.infinite | inputs.nan);
    evidence_.nan_made.add(active_, nans, sample_.weight);
    if (has_result || traits_.operation == Operation::kDivide) {
      evidence_.infinity_made.add(active_, infinities, sample_.weight);
    }
    return {.nan = nans, .infinite = infinities};
  }

  void weigh_suspicion() {
    const LaneMasks inputs = any_of(together_ & roles_.number_inputs);
    const LaneMasks result = any_of(roles_.number_result);
    const bool divides = traits_.operation == Operation::kDivide;
    // A zero factor is too common to mean anything, but 0 / 0 is how most NaNs are made.
    const uint64_t fits = inputs.infinite | (divides ? inputs.zero : 0);
    evidence_.nan_suspected.add(active_, result.nan & fits & ~inputs.nan, sample_.weight);
    // Whatever the divisor was, it did not pass an infinity on.
    if (divides && (together_ & roles_.number_inputs) != roles_.divisor) {
      evidence_.infinity_made.add(active_, result.infinite & ~inputs.infinite, sample_.weight);
    }
  }

  Evidence& evidence_;
  const Node& node_;
  const Roles roles_;
  const InstructionTraits& traits_;
  const Link* links_;
  const Observation& sample_;

  uint64_t active_;  // the lanes that are computed
  uint64_t kept_;    // those of them whose result is used
  Quality mask_quality_ = Quality::kNotCollected;
  unsigned visible_ = 0;   // the operands in `masks_`
  unsigned together_ = 0;  // those of them that are from one run of the instruction
  Signs signs_ = 0;
  // Left uninitialised, since this is made for every view of every sample.
  union {
    std::array<LaneMasks, Instruction::kMaxOperands> masks_;
  };
};

}  // namespace

void Amount::operator+=(const Amount& more) {
  samples += more.samples;
  lanes += more.lanes;
  weight += more.weight;
  lane_weight += more.lane_weight;
}

Figure figure_of(const Amount& all, const Amount& matching) {
  return {all.samples, all.lanes,       matching.samples, matching.lanes,
          all.weight,  all.lane_weight, matching.weight,  matching.lane_weight};
}

void Fraction::add(uint64_t among, uint64_t lanes, double weight) {
  all.add(std::popcount(among), weight);
  if (lanes != 0) matching.add(std::popcount(lanes), weight);
}

void Fraction::operator+=(const Fraction& more) {
  all += more.all;
  matching += more.matching;
}

void LaneTally::add(const LaneMasks& masks, uint64_t active, unsigned lanes, double weight) {
  const uint64_t idle = low_bits(lanes) & ~active;
  all_.add(idle == 0 ? lanes : std::popcount(active), weight);
  if ((masks.zero | masks.denormal | masks.nan | masks.infinite | idle) == 0) return;
  const std::array<uint64_t, kProperties> bits = {masks.zero, masks.denormal, masks.nan,
                                                  masks.infinite, masks.infinite & masks.negative};
  for (unsigned property = 0; property < kProperties; ++property) {
    if (bits[property] == 0) continue;
    matching_[property].add(std::popcount(bits[property]), weight);
    if (property != kIdleRow) warm(property, bits[property], lanes, weight);
  }
  if (idle != 0) warm(kIdleRow, idle, lanes, weight);
}

void LaneTally::warm(unsigned row, uint64_t bits, unsigned lanes, double weight) {
  if (heat_.empty()) heat_.resize(kHeatRows * lanes);
  const std::array<double, 2> amounts = {0, weight};  // no branch could predict the bits
  double* const cells = &heat_[row * lanes];
  for (unsigned lane = 0; lane < lanes; ++lane) cells[lane] += amounts[bits >> lane & 1];
}

void LaneTally::operator+=(const LaneTally& more) {
  all_ += more.all_;
  for (unsigned n = 0; n < kProperties; ++n) matching_[n] += more.matching_[n];
  heat_.resize(std::max(heat_.size(), more.heat_.size()));
  for (size_t n = 0; n < more.heat_.size(); ++n) heat_[n] += more.heat_[n];
}

double LaneTally::heat(unsigned row, unsigned lane) const {
  const size_t lanes = heat_.size() / kHeatRows;
  return lane < lanes ? heat_[row * lanes + lane] : 0;
}

double LaneTally::active_share(unsigned lane) const {
  return ratio_of(all_.weight - heat(kIdleRow, lane), all_.weight);
}

double LaneTally::lane_share(Property property, unsigned lane) const {
  return ratio_of(heat(property, lane), all_.weight - heat(kIdleRow, lane));
}

Evidence::Evidence(const Node& node)
    : coverage(node.watches.size()),
      operands(node.roles.lanes != 0 ? node.instruction->operands.size() : 0) {}

Signs Evidence::add(const Node& node, const View& view, const Link* links,
                    const Observation& sample) {
  return Witness(*this, node, links, sample).testify(view);
}

void Evidence::operator+=(const Evidence& more) {
  for (size_t k = 0; k < coverage.size(); ++k) coverage[k] += more.coverage[k];
  for (size_t k = 0; k < operands.size(); ++k) operands[k] += more.operands[k];
  zeros += more.zeros;
  numbers += more.numbers;
  mask += more.mask;
  nan_made += more.nan_made;
  infinity_made += more.infinity_made;
  nan_suspected += more.nan_suspected;
  registers += more.registers;
  mask_registers += more.mask_registers;
  value_registers += more.value_registers;
  traps += more.traps;
  trap_causes |= more.trap_causes;
}

}  // namespace perfregs::detail
