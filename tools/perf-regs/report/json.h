// SPDX-License-Identifier: GPL-2.0
// The parts of the JSON report that annotate and diff print too.
#pragma once

#include "json_object.h"
#include "report/subject.h"

namespace perfregs::cli {

// It is raised only if a key changes its meaning.
constexpr unsigned kJsonVersion = 1;

JsonObject function_json(const Subject& subject, const FunctionReport& function);
JsonObject instruction_json(const Subject& subject, const InstructionReport& instruction);
// Without the keys that point into the report's other lists.
JsonObject finding_json(const Subject& subject, const Finding& finding);

}  // namespace perfregs::cli
