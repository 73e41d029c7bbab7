// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// What a sample at one address shows of the instructions around it.
//
// At any IP, the registers still hold the results and inputs of earlier instructions and the
// inputs of later ones, as far as nothing in between overwrites them. Only instructions that are
// sure to have run, or sure to run, are looked at.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/body.h"

namespace perfregs::detail {

// Where a sample has an operand's value.
struct Whereabouts {
  enum class Kind : uint8_t { kNowhere, kRegister, kMemory };
  Kind kind = Kind::kNowhere;
  uint8_t number = 0;  // of a register in the operand's file
  // For memory, the instruction that reads it, and whether it has yet to. Only perf regs record
  // has these values.
  bool ahead = false;
  uint32_t reader = 0;
};

struct Glimpse {
  uint32_t block = 0;
  uint32_t step = 0;
  bool ahead = false;  // the instruction has yet to run
  std::array<Whereabouts, Instruction::kMaxOperands> operands;
  Whereabouts inherited_mask;
};

// One for each instruction near `step`, in the order in which they run. `after` says that the
// sample has the state after that instruction, not before it.
std::vector<Glimpse> look_around(Body& body, uint32_t step, bool after);

}  // namespace perfregs::detail
