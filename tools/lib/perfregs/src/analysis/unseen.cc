// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/unseen.h"

#include <algorithm>

#include "analysis/verdict.h"

namespace perfregs::detail {
namespace {

// An operand counts as seen with so many samples. In a block that has fewer than four for each of
// its instructions, fewer will do, since the evidence of unrolled copies is pooled.
constexpr double kEnoughSamples = 10;
// In a block with fewer samples than this, an operand may have been missed by chance.
constexpr uint64_t kFewSamples = 30;

bool is_float_work(const Instruction& instruction) {
  return instruction.traits.float_arithmetic || instruction.traits.other_unit;
}

class Judge {
 public:
  Judge(const Sources& sources, uint32_t routine, uint32_t block, uint32_t step)
      : sources_(sources),
        number_(routine),
        routine_(sources.routines.list[routine]),
        event_(sources.inputs.events()[routine_.event]),
        block_(routine_.body->graph().blocks()[block]),
        instruction_(routine_.body->instruction(block, step)),
        samples_(routine_.block_loads[block].samples),
        enough_(std::clamp(static_cast<double>(samples_) / 4 / block_.size(), 1.0, kEnoughSamples)),
        node_(node_at(step)),
        evidence_(evidence_on(node_)) {}

  double seen_share() const {
    if (evidence_ == nullptr || instruction_.traits.other_unit) return 0;
    double seen = 1;
    for (size_t k = 0; k < instruction_.operands.size(); ++k) {
      if ((node_->roles.number_inputs >> k & 1) != 0) seen = std::min(seen, input_seen(k));
    }
    if (!instruction_.traits.absorbs) seen = std::max(seen, result_seen(node_));
    if (seen == 1) return 1;
    // Where trouble was seen, the hidden input cannot undo it.
    Usage usage;
    Verdict(*node_, *evidence_).describe(usage);
    return std::max(
        {seen, usage.values.denormal.share_of_samples(), usage.values.nan.share_of_samples()});
  }

  Unseen reason() const {
    if (instruction_.traits.other_unit) return Unseen::kOtherUnit;
    const auto lacking = [&](const RegisterUse& use) {
      return !use.in_memory() && use.file != RegisterFile::kGpr && !is_recorded(use, event_);
    };
    if (std::ranges::any_of(instruction_.operands, lacking)) return Unseen::kNotRecorded;
    const Coverage& vectors = evidence_ != nullptr ? evidence_->value_registers
                                                   : sources_.census.events[routine_.event].vectors;
    if (vectors.skidded > vectors.exact) return Unseen::kSkidded;
    if (vectors.not_collected > vectors.exact) return Unseen::kNotRecorded;
    if (node_ == nullptr) return Unseen::kFewSamples;
    for (size_t k = 0; k < instruction_.operands.size(); ++k) {
      const RegisterUse& use = instruction_.operands[k];
      if (use.in_memory() && !use.is_result() && !event_.has(Field::kRaw) &&
          (evidence_ == nullptr || input_seen(k) == 0)) {
        return Unseen::kInMemory;
      }
    }
    return samples_ < kFewSamples ? Unseen::kFewSamples : Unseen::kOverwritten;
  }

 private:
  const Node* node_at(uint32_t step) const {
    return sources_.plan.node_at(number_, routine_.body->graph().steps()[step].address);
  }

  const Evidence* evidence_on(const Node* node) const {
    return node != nullptr ? sources_.evidence_at(number_, node->address) : nullptr;
  }

  double seen(const LaneTally& operand) const {
    return std::min(1.0, static_cast<double>(operand.samples()) / enough_);
  }

  double result_seen(const Node* node) const {
    const Evidence* const evidence = evidence_on(node);
    if (evidence == nullptr || node->roles.number_result == 0) return 0;
    return seen(evidence->operands[std::countr_zero(node->roles.number_result)]);
  }

  // What one instruction was seen to make, the next need not be seen to read.
  double input_seen(size_t k) const {
    const int producer = node_->flow->producers[k];
    return std::max(seen(evidence_->operands[k]),
                    producer >= 0 ? result_seen(node_at(block_.first + producer)) : 0);
  }

  const Sources& sources_;
  uint32_t number_;
  const Routine& routine_;
  const Event& event_;
  const Block& block_;
  const Instruction& instruction_;
  uint64_t samples_;
  double enough_;
  const Node* node_;
  const Evidence* evidence_;
};

}  // namespace

FloatWork float_work_of(const Sources& sources, uint32_t routine, uint32_t block, uint32_t step) {
  const Routine& owner = sources.routines.list[routine];
  const double weight = owner.block_loads[block].weight;
  if (weight == 0 || !is_float_work(owner.body->instruction(block, step)) ||
      is_trap(sources.inputs.events()[owner.event])) {
    return {};
  }
  FloatWork work;
  work.weight = weight / static_cast<double>(
                             std::ranges::count_if(owner.body->instructions(block), is_float_work));
  const Judge judge(sources, routine, block, step);
  const double unseen = 1 - judge.seen_share();
  if (unseen > 0) work.unseen[static_cast<size_t>(judge.reason())] = work.weight * unseen;
  return work;
}

}  // namespace perfregs::detail
