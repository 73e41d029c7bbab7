// SPDX-License-Identifier: GPL-2.0
// A function's source and assembly for a terminal, with the lanes beside each instruction.
#pragma once

#include <string>
#include <vector>

#include "report/source_files.h"
#include "report/subject.h"

namespace perfregs::cli {

struct Listing {
  FunctionReport function;
  std::vector<InstructionReport> instructions;  // by address
  std::vector<LoopReport> loops;
  std::vector<Finding> findings;  // of the subject's report
};

// In a long function, runs of instructions that are far from any sample are left out unless
// `whole`.
std::string listings_text(const Subject& subject, const std::vector<Listing>& listings,
                          SourceFiles& sources, bool whole);

// One character for each lane, lane 0 first; empty if the lanes were not seen.
std::string lane_map(const InstructionReport& instruction);

}  // namespace perfregs::cli
