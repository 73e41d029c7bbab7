// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/value_flow.h"

#include <algorithm>

namespace perfregs::detail {
namespace {

constexpr int kOutside = -1;
// The vector and mask registers come before this index.
constexpr size_t kLaneRegisters = register_index(RegisterFile::kGpr, 0);

bool is_lane_input(const RegisterUse& use) {
  return !use.is_result() &&
         (use.file == RegisterFile::kVector || use.file == RegisterFile::kPredicate);
}

// It only rearranges or converts its input, so its zeros are those of that input.
bool hands_on(const Instruction& instruction) {
  const Operation operation = instruction.traits.operation;
  return operation == Operation::kMove || operation == Operation::kWiden ||
         operation == Operation::kNarrow ||
         (operation == Operation::kOther && instruction.operands.size() == 2);
}

class ValueTracer {
 public:
  ValueTracer(std::span<const Instruction> block, bool repeats, const RegisterMask& read_later)
      : block_(block),
        repeats_(repeats),
        read_later_(read_later),
        flows_(block.size()),
        facts_(block.size()) {
    writer_.fill(kOutside);
  }

  std::vector<ValueFlow> run() && {
    for (size_t n = 0; n < block_.size(); ++n) follow_inputs(static_cast<int>(n));
    close_the_loop();
    for (size_t n = block_.size(); n-- > 0;) follow_result(n);
    return std::move(flows_);
  }

 private:
  struct Consumer {
    size_t instruction;
    const RegisterUse* use;
  };
  struct Facts {
    std::vector<Consumer> consumers;
    RegisterMask sources;         // the registers at the block's start that its result depends on
    RegisterMask factor_sources;  // the same, through its factors
    RegisterMask reaches;         // the registers at the block's end that depend on its result
    bool computed = false;
    bool compared = false;  // an input is the outcome of a comparison
    bool lives_on = false;  // in a later block, or in the lanes that a later mask keeps
  };

  void follow_inputs(int n) {
    const Instruction& instruction = block_[n];
    Facts& facts = facts_[n];
    flows_[n].producers.fill(kOutside);
    for (size_t k = 0; k < instruction.operands.size(); ++k) {
      const RegisterUse& use = instruction.operands[k];
      if (!is_lane_input(use)) continue;
      const int writer = writer_[use.index()];
      RegisterMask sources;
      if (writer == kOutside) {
        sources.set(use.index());
      } else {
        facts_[writer].consumers.push_back({static_cast<size_t>(n), &use});
        sources = facts_[writer].sources;
        if (facts_[writer].computed) flows_[n].computed_inputs |= 1U << k;
        facts.compared |= block_[writer].traits.operation == Operation::kCompare;
        flows_[n].producers[k] = origin_of(writer);
      }
      facts.sources |= sources;
      if (use.shows_zeros) facts.factor_sources |= sources;
    }
    facts.computed =
        hands_on(instruction) ? flows_[n].computed_inputs != 0 : instruction.traits.lanes != 0;

    const RegisterUse* const result = vector_result(instruction);
    if (result != nullptr && mask_of(instruction) != nullptr &&
        writer_[result->index()] != kOutside) {
      facts_[writer_[result->index()]].lives_on = true;
    }
    if (instruction.traits.barrier) writer_.fill(n);
    for_each_register(instruction.written, [&](size_t reg) { writer_[reg] = n; });
  }

  // Looks through copies.
  int16_t origin_of(int writer) const {
    return block_[writer].traits.copies ? flows_[writer].producers[0]
                                        : static_cast<int16_t>(writer);
  }

  void close_the_loop() {
    for (size_t reg = 0; reg < kLaneRegisters; ++reg) {
      if (writer_[reg] == kOutside) continue;
      facts_[writer_[reg]].reaches.set(reg);
      facts_[writer_[reg]].lives_on |= read_later_[reg];
    }
    RegisterMask written;
    for (size_t n = 0; repeats_ && n < block_.size(); ++n) {
      const std::vector<RegisterUse>& operands = block_[n].operands;
      for (size_t k = 0; k < operands.size(); ++k) {
        const size_t reg = operands[k].index();
        if (is_lane_input(operands[k]) && !written[reg] && writer_[reg] != kOutside) {
          flows_[n].producers[k] = origin_of(writer_[reg]);
        }
      }
      written |= block_[n].written;
    }
  }

  void follow_result(size_t n) {
    const InstructionTraits& traits = block_[n].traits;
    Facts& facts = facts_[n];
    ValueFlow& flow = flows_[n];
    flow.accumulates = traits.fused;
    for (const Consumer& consumer : facts.consumers) {
      const InstructionTraits& user = block_[consumer.instruction].traits;
      facts.reaches |= facts_[consumer.instruction].reaches;
      flow.accumulates |= user.operation == Operation::kAdd ||
                          (user.fused && !consumer.use->shows_zeros) ||
                          (user.copies && flows_[consumer.instruction].accumulates);
    }
    flow.feeds_itself =
        (traits.operation == Operation::kMultiply || traits.operation == Operation::kDivide) &&
        (facts.factor_sources & facts.reaches).any();

    const RegisterUse* const result = vector_result(block_[n]);
    if (result == nullptr || facts.consumers.empty() || facts.lives_on) return;
    if (mask_of(block_[n]) == nullptr) flow.inherited_mask = common_mask(n);
    flow.may_be_dropped =
        !flow.inherited_mask && std::ranges::all_of(facts.consumers, [&](const Consumer& consumer) {
          return may_drop(consumer, *result);
        });
  }

  bool may_drop(const Consumer& consumer, const RegisterUse& value) const {
    const Instruction& user = block_[consumer.instruction];
    const ValueFlow& flow = flows_[consumer.instruction];
    const Operation operation = user.traits.operation;
    // A comparison that only sets the flags leaves the value for another block to use.
    return (operation == Operation::kCompare && vector_result(user) != nullptr) ||
           (operation == Operation::kSelect &&
            (user.traits.blends || facts_[consumer.instruction].compared)) ||
           consumer.use->bytes() < value.bytes() || mask_of(user) != nullptr ||
           flow.inherited_mask || flow.may_be_dropped;
  }

  std::optional<RegisterUse> common_mask(size_t n) const {
    std::optional<RegisterUse> common;
    for (const Consumer& consumer : facts_[n].consumers) {
      const Instruction& user = block_[consumer.instruction];
      const RegisterUse* const own = mask_of(user);
      const auto mask = own != nullptr ? *own : flows_[consumer.instruction].inherited_mask;
      const bool shuffles = user.traits.operation == Operation::kMove && !user.traits.copies &&
                            vector_result(user) != nullptr;
      if (!mask || shuffles || user.traits.lanes != block_[n].traits.lanes ||
          (common && common->index() != mask->index())) {
        return std::nullopt;
      }
      for (size_t between = n; between < consumer.instruction; ++between) {
        if (block_[between].written[mask->index()]) return std::nullopt;
      }
      common = mask;
    }
    return common;
  }

  std::span<const Instruction> block_;
  bool repeats_;
  RegisterMask read_later_;
  std::vector<ValueFlow> flows_;
  std::vector<Facts> facts_;
  // For each vector and mask register, the last instruction that wrote it.
  std::array<int, kRegisterIndexes> writer_{};
};

}  // namespace

std::vector<ValueFlow> trace_values(std::span<const Instruction> block, bool repeats,
                                    const RegisterMask& read_later) {
  return ValueTracer(block, repeats, read_later).run();
}

const RegisterUse* vector_result(const Instruction& instruction) {
  const auto found = std::ranges::find_if(instruction.operands, [](const RegisterUse& use) {
    return use.is_result() && !use.in_memory() && use.file != RegisterFile::kGpr;
  });
  return found != instruction.operands.end() ? &*found : nullptr;
}

const RegisterUse* mask_of(const Instruction& instruction) {
  const auto found =
      std::ranges::find(instruction.operands, Operand::Role::kMask, &RegisterUse::role);
  return found != instruction.operands.end() ? &*found : nullptr;
}

}  // namespace perfregs::detail
