// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/body.h"

#include <algorithm>

namespace perfregs::detail {

Body::Body(const InstructionSet& isa, const ElfFile& file, std::span<const AddressRange> ranges,
           std::span<const uint64_t> anchors)
    : isa_(isa), file_(file), graph_(isa, file, ranges, anchors), blocks_(graph_.blocks().size()) {}

Code Body::code(uint32_t step) const {
  const uint64_t address = graph_.steps()[step].address;
  return {file_.code_at(address), address};
}

std::span<const Instruction> Body::instructions(uint32_t block) {
  std::vector<Instruction>& instructions = blocks_[block].instructions;
  if (!instructions.empty()) return instructions;
  const Block& steps = graph_.blocks()[block];
  instructions.reserve(steps.size());
  for (uint32_t step = steps.first; step < steps.end; ++step) {
    auto decoded = isa_.decode(code(step));
    if (!decoded) decoded.emplace().traits.barrier = true;
    instructions.push_back(std::move(*decoded));
  }
  return instructions;
}

// The registers that one of the next few blocks reads before it is written.
RegisterMask Body::read_after(uint32_t block) {
  constexpr size_t kMostBlocks = 12;
  RegisterMask read;
  std::vector<std::pair<uint32_t, RegisterMask>> paths;  // a block, and what was written before it
  const auto go_on = [&](uint32_t from, const RegisterMask& written) {
    for (const uint32_t next : graph_.blocks()[from].successors) {
      if (paths.size() < kMostBlocks) paths.emplace_back(next, written);
    }
  };
  go_on(block, {});
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t n = 0; n < paths.size(); ++n) {
    auto [next, written] = paths[n];
    for (const Instruction& instruction : instructions(next)) {
      for (const RegisterUse& use : instruction.operands) {
        if (!use.is_result() && !use.in_memory() && !written[use.index()]) read.set(use.index());
      }
      written |= instruction.written;
    }
    if (next != block) go_on(next, written);
  }
  return read;
}

const ValueFlow& Body::flow(uint32_t block, uint32_t step) {
  std::vector<ValueFlow>& flows = blocks_[block].flows;
  if (flows.empty()) {
    const bool repeats = std::ranges::count(graph_.blocks()[block].successors, block) != 0;
    flows = trace_values(instructions(block), repeats, read_after(block));
  }
  return flows[step - graph_.blocks()[block].first];
}

}  // namespace perfregs::detail
