// SPDX-License-Identifier: GPL-2.0
// Recognises a binary, a function or a loop of one build in the report of another.
#pragma once

#include <vector>

#include "report/subject.h"

namespace perfregs::cli {

// A function of a stripped binary is named after its address, which a rebuild changes.
bool is_anonymous(const Place& place);

// The other build may have another name, as in app-fixed or libm.so.7.
bool binaries_correspond(const Subject& here, const Place& a, const Subject& there, const Place& b);

bool is_inlined_from(const InstructionReport& instruction, const Place& function);

// Whether two places, of different reports, are in what is the same function in the source.
bool is_same_source_function(const Subject& here, const Place& a, const Subject& there,
                             const Place& b);

// The loops of a place's function that have different source lines, in the order of the source.
std::vector<const LoopReport*> loops_around(const Subject& subject, const Place& place);

// Which of loops_around() a finding is in; kNoIndex for none.
size_t loop_ordinal(const Subject& subject, const Finding& finding);

}  // namespace perfregs::cli
