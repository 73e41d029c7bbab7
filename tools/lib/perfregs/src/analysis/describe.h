// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Turns the few sites and functions that are shown into reports: names, lines and arguments.
#pragma once

#include <vector>

#include "analysis/census.h"
#include "analysis/site.h"

namespace perfregs {

// Named and typed where DWARF has the function. Otherwise the registers that could be arguments.
std::vector<Operand> describe_arguments(const Site& site, const Event& event);

InstructionReport describe_instruction(const Site& site, const Event& event, bool source_lines);
FunctionReport describe_function(const FunctionKey& key, const Usage& usage, bool source_lines);

}  // namespace perfregs
