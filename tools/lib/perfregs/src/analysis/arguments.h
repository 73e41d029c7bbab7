// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// The registers that may be a function's arguments, and their names.
#pragma once

#include <vector>

#include "analysis/routines.h"

namespace perfregs::detail {

// Adds the registers that are worth watching at a function's entry, a call or a probe, or in code
// that is not at hand.
void watch_arguments(const Routine& routine, const Site& site, const Instruction& instruction,
                     const Event& event, std::vector<RegisterUse>& watches);

// Turns those registers into the parameters of the function at `callee`, where DWARF says which
// holds which. `registers` describes the watches, one for each.
std::vector<Operand> name_arguments(const Routine& routine, const Event& event, uint64_t callee,
                                    std::span<const RegisterUse> watches,
                                    std::vector<Operand> registers);

}  // namespace perfregs::detail
