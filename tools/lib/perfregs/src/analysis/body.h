// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The decoded code of one function.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/flow_graph.h"
#include "analysis/value_flow.h"

namespace perfregs::detail {

// Blocks are decoded in full only when they are asked for, by one thread at a time.
class Body {
 public:
  // The arguments are those of FlowGraph.
  Body(const InstructionSet& isa, const ElfFile& file, std::span<const AddressRange> ranges,
       std::span<const uint64_t> anchors);

  const InstructionSet& isa() const { return isa_; }
  const FlowGraph& graph() const { return graph_; }
  Code code(uint32_t step) const;

  // These stay where they are.
  std::span<const Instruction> instructions(uint32_t block);
  const Instruction& instruction(uint32_t block, uint32_t step) {
    return instructions(block)[step - graph_.blocks()[block].first];
  }
  const ValueFlow& flow(uint32_t block, uint32_t step);

 private:
  RegisterMask read_after(uint32_t block);

  struct Decoded {
    std::vector<Instruction> instructions;
    std::vector<ValueFlow> flows;
  };

  const InstructionSet& isa_;
  const ElfFile& file_;
  FlowGraph graph_;
  std::vector<Decoded> blocks_;
};

}  // namespace perfregs::detail
