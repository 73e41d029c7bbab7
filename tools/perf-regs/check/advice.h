// SPDX-License-Identifier: GPL-2.0
// What a survey means to the user.
#pragma once

#include <string>
#include <vector>

#include "check/survey.h"

namespace perfregs::cli {

struct Advice {
  std::vector<std::string> notes;  // why something is missing
  // Command lines, empty if there is none: one that samples at the interrupt, and a precise one.
  std::string command;
  std::string precise_command;
  // Samples only the instructions that needed microcode for a denormal or a change to or from AVX.
  std::string assists_command;
  // Only where the kernel cannot sample the CPU's widest vectors.
  std::string recorder_command = {};
};

Advice advise(const Survey& survey);

}  // namespace perfregs::cli
