// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The basic blocks and the loops of some machine code.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "analysis/instruction_set.h"
#include "symbols/elf_file.h"

namespace perfregs::detail {

constexpr uint32_t kNone = UINT32_MAX;

struct Block {
  uint32_t first = 0;  // in FlowGraph::steps()
  uint32_t end = 0;
  std::vector<uint32_t> predecessors = {};
  std::vector<uint32_t> successors = {};
  bool open = false;  // there is a way in that the predecessors leave out
  bool heads_loop = false;
  uint32_t loop = kNone;  // the innermost one
  uint32_t order = 0;     // later than that of its predecessors, except around a loop

  uint32_t size() const { return end - first; }
};

struct Loop {
  uint32_t header = 0;  // the block that it is entered at
  uint32_t parent = kNone;
  AddressRange range = {};
};

class FlowGraph {
 public:
  // A longer run of instructions is cut into blocks of this length.
  static constexpr uint32_t kLongestBlock = 256;

  // Decodes the instructions that start within `ranges`, which are sorted and do not overlap.
  // `anchors` are sorted addresses at which instructions are known to start. They put the decoder
  // back in step after data or an unknown instruction.
  FlowGraph(const InstructionSet& isa, const ElfFile& file, std::span<const AddressRange> ranges,
            std::span<const uint64_t> anchors);

  std::span<const Step> steps() const { return steps_; }
  std::span<const Block> blocks() const { return blocks_; }
  std::span<const Loop> loops() const { return loops_; }

  // kNone if no instruction starts there.
  uint32_t step_at(uint64_t address) const;
  uint32_t block_of(uint32_t step) const;

 private:
  void sweep(const InstructionSet& isa, const ElfFile& file, AddressRange range,
             std::span<const uint64_t> anchors);
  void cut_blocks();
  void link_blocks();
  void find_loops();

  std::vector<Step> steps_;
  std::vector<uint32_t> restarts_;  // steps that do not follow on from the one before
  std::vector<Block> blocks_;
  std::vector<Loop> loops_;
};

}  // namespace perfregs::detail
