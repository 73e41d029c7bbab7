// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Turns what was collected about an instruction into the library's public types.
#pragma once

#include "analysis/sources.h"

namespace perfregs::detail {

// Without a source line.
Place describe_place(const Routine& routine, uint64_t address);

// `body` has the instruction, if it is decoded: the routine's own, or a whole one for a listing.
InstructionReport describe_instruction(Sources& sources, uint32_t routine, uint64_t address,
                                       Body* body);

}  // namespace perfregs::detail
