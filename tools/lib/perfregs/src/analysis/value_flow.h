// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Where the results of a basic block's instructions go, and where their inputs come from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/instruction.h"

namespace perfregs::detail {

// The flags are those of Circumstances.
struct ValueFlow {
  bool accumulates = false;
  bool may_be_dropped = false;
  bool feeds_itself = false;
  // The mask of the instruction that alone uses its result. It is in that register already.
  std::optional<RegisterUse> inherited_mask;
  // Bit n: operand n is the result of arithmetic in this block.
  uint8_t computed_inputs = 0;
  // For each operand, the instruction of the block that computed it, maybe in the previous pass of
  // a loop that is this one block; else -1.
  std::array<int16_t, Instruction::kMaxOperands> producers{};
};

// One for each instruction. `repeats` says that the block branches back to its own start.
// `read_later` are the registers whose values later blocks are known to read.
std::vector<ValueFlow> trace_values(std::span<const Instruction> block, bool repeats,
                                    const RegisterMask& read_later);

// The operand with that role in a vector or mask register, or null.
const RegisterUse* vector_result(const Instruction& instruction);
const RegisterUse* mask_of(const Instruction& instruction);

}  // namespace perfregs::detail
