// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Turns Zydis's view of an instruction into ours: its lanes, and the role of each operand.
#pragma once

#include <Zydis/Zydis.h>

#include <span>

#include "analysis/instruction.h"

namespace perfregs::detail::x86 {

inline bool reads(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
}

inline bool writes(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

// All but the target of a call.
Instruction interpret(const ZydisDecodedInstruction& info,
                      std::span<const ZydisDecodedOperand> operands);

}  // namespace perfregs::detail::x86
