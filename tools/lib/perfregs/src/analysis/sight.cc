// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/sight.h"

#include <algorithm>
#include <optional>

namespace perfregs::detail {
namespace {

// In instructions, each way. Hardly any value stays in a register for longer, but constants.
constexpr size_t kReach = 40;
// How many blocks may lie between a fork and its join.
constexpr size_t kWidestFork = 8;

// One of the instructions that run in a row, or with a `step` of kNone some that may run.
struct Stop {
  uint32_t block = 0;
  uint32_t step = kNone;
  RegisterMask may_write = {};
};

const Instruction& instruction_at(Body& body, const Stop& stop) {
  return body.instruction(stop.block, stop.step);
}

// The last block that every way into `block` passes through within the same pass of its loop, and
// what the ways from there may write.
std::optional<Stop> common_predecessor(Body& body, uint32_t block) {
  const std::span<const Block> blocks = body.graph().blocks();
  Stop common;
  std::vector<uint32_t> front{block};
  for (size_t passed = 0; passed <= kWidestFork; ++passed) {
    const auto last = std::ranges::max_element(front, {}, [&](auto n) { return blocks[n].order; });
    common.block = *last;
    const Block& next = blocks[common.block];
    if (next.loop != blocks[block].loop) break;
    if (passed != 0 && front.size() == 1) return common;
    if (next.open || next.heads_loop || next.predecessors.empty()) break;
    front.erase(last);
    for (const uint32_t predecessor : next.predecessors) {
      if (std::ranges::count(front, predecessor) == 0) front.push_back(predecessor);
    }
    if (passed == 0) continue;
    for (const Instruction& instruction : body.instructions(common.block)) {
      if (instruction.traits.barrier) return std::nullopt;
      common.may_write |= instruction.written;
    }
  }
  return std::nullopt;
}

// What has run before `from`, the latest first.
void walk_back(Body& body, Stop from, std::vector<Stop>& stops) {
  const std::span<const Block> blocks = body.graph().blocks();
  while (stops.size() < kReach) {
    if (from.step == blocks[from.block].first) {
      const auto fork = common_predecessor(body, from.block);
      if (!fork) return;
      stops.push_back(*fork);
      from = {fork->block, blocks[fork->block].end};
    }
    --from.step;
    if (instruction_at(body, from).traits.barrier) return;
    stops.push_back(from);
  }
}

// What will run after `from`.
void walk_on(Body& body, Stop from, std::vector<Stop>& stops) {
  const FlowGraph& graph = body.graph();
  for (size_t walked = 0; walked < kReach; ++walked) {
    if (instruction_at(body, from).traits.barrier) return;
    const Block& block = graph.blocks()[from.block];
    if (++from.step == block.end) {
      const Flow flow = graph.steps()[block.end - 1].flow;
      if (flow == Flow::kBranch || flow == Flow::kIndirectJump || block.successors.empty()) return;
      const Block& next = graph.blocks()[block.successors[0]];
      if (next.loop != block.loop || next.heads_loop) return;
      from = {block.successors[0], next.first};
    }
    stops.push_back(from);
  }
}

// Gives each value along a path a number, which copies of it share.
class Numbering {
 public:
  // The low `bytes` of a register or of memory are those of the value `id`.
  struct Value {
    uint32_t id = kNone;
    unsigned bytes = 0;
  };
  using Registers = std::array<Value, kRegisterIndexes>;

  Numbering() : sources_(kRegisterIndexes) {
    for (uint32_t reg = 0; reg < kRegisterIndexes; ++reg) registers_[reg] = {reg, UINT32_MAX};
  }

  const Registers& registers() const { return registers_; }
  // Where in memory a value came from, if it did.
  const Whereabouts& source(uint32_t id) const { return sources_[id]; }

  void overwrite(const RegisterMask& written) {
    for_each_register(written, [&](size_t reg) { registers_[reg] = fresh({}); });
  }

  Value read(const RegisterUse& use, uint32_t step, bool ahead) {
    if (use.in_memory()) return fresh({Whereabouts::Kind::kMemory, 0, ahead, step});
    Value& held = registers_[use.index()];
    if (held.bytes < use.bytes()) held = fresh({});
    return held;
  }

  void copy(Value value, const RegisterUse& to) {
    if (!to.in_memory()) registers_[to.index()] = {value.id, std::min(value.bytes, to.bytes())};
  }

 private:
  Value fresh(const Whereabouts& source) {
    sources_.push_back(source);
    return {static_cast<uint32_t>(sources_.size() - 1), UINT32_MAX};
  }

  Registers registers_;
  std::vector<Whereabouts> sources_;
};

// The operands' values, and then the inherited mask's.
using OperandIds = std::array<uint32_t, Instruction::kMaxOperands + 1>;

OperandIds execute(Numbering& numbering, const Instruction& instruction, const ValueFlow& flow,
                   const Glimpse& at) {
  OperandIds ids;
  ids.fill(kNone);
  const std::vector<RegisterUse>& operands = instruction.operands;
  Numbering::Value input;
  for (size_t k = 0; k < operands.size() && !operands[k].is_result(); ++k) {
    input = numbering.read(operands[k], at.step, at.ahead);
    ids[k] = input.id;
  }
  if (flow.inherited_mask) ids.back() = numbering.read(*flow.inherited_mask, at.step, at.ahead).id;

  numbering.overwrite(instruction.written);
  if (instruction.traits.copies) numbering.copy(input, operands[1]);
  for (size_t k = 0; k < operands.size(); ++k) {
    if (operands[k].is_result() && !operands[k].in_memory()) {
      ids[k] = numbering.registers()[operands[k].index()].id;
    }
  }
  return ids;
}

Whereabouts locate_value(const Numbering& numbering, const Numbering::Registers& sampled,
                         uint32_t id, const RegisterUse& use) {
  if (id == kNone) return {};
  const auto holds = [&](RegisterFile file, unsigned number) {
    const Numbering::Value& value = sampled[register_index(file, number)];
    return value.id == id && value.bytes >= use.bytes();
  };
  if (!use.in_memory() && holds(use.file, use.number)) {
    return {Whereabouts::Kind::kRegister, use.number};
  }
  // Only vectors are followed through copies. A load's memory operand is then in a register too.
  if (use.in_memory() || use.file == RegisterFile::kVector) {
    const auto vectors = static_cast<uint8_t>(register_index(RegisterFile::kPredicate, 0));
    for (uint8_t number = 0; number < vectors; ++number) {
      if (holds(RegisterFile::kVector, number)) return {Whereabouts::Kind::kRegister, number};
    }
  }
  return numbering.source(id);
}

}  // namespace

std::vector<Glimpse> look_around(Body& body, uint32_t step, bool after) {
  const Stop own{body.graph().block_of(step), step};
  std::vector<Stop> stops;
  if (!after || !instruction_at(body, own).traits.barrier) walk_back(body, own, stops);
  std::ranges::reverse(stops);
  const size_t past = stops.size() + (after ? 1 : 0);
  stops.push_back(own);
  walk_on(body, own, stops);

  Numbering numbering;
  Numbering::Registers sampled = numbering.registers();
  std::vector<Glimpse> glimpses;
  std::vector<OperandIds> ids;
  for (size_t n = 0; n < stops.size(); ++n) {
    const Stop& stop = stops[n];
    if (stop.step == kNone) {
      numbering.overwrite(stop.may_write);
    } else {
      glimpses.push_back({stop.block, stop.step, n >= past, {}, {}});
      ids.push_back(execute(numbering, instruction_at(body, stop), body.flow(stop.block, stop.step),
                            glimpses.back()));
    }
    if (n + 1 == past) sampled = numbering.registers();
  }

  for (size_t n = 0; n < glimpses.size(); ++n) {
    Glimpse& glimpse = glimpses[n];
    const std::vector<RegisterUse>& operands =
        instruction_at(body, {glimpse.block, glimpse.step}).operands;
    for (size_t k = 0; k < operands.size(); ++k) {
      // A copy's result is known beforehand, but it is not there yet.
      if (glimpse.ahead && operands[k].is_result()) continue;
      glimpse.operands[k] = locate_value(numbering, sampled, ids[n][k], operands[k]);
    }
    if (const auto& mask = body.flow(glimpse.block, glimpse.step).inherited_mask) {
      glimpse.inherited_mask = locate_value(numbering, sampled, ids[n].back(), *mask);
    }
  }
  return glimpses;
}

}  // namespace perfregs::detail
