// SPDX-License-Identifier: GPL-2.0
// What the commands that read a recording have in common.
#pragma once

#include <string>

#include "command.h"
#include "perfregs/recording.h"

namespace perfregs::cli {

// -i FILE. Sets `path` to its default.
Option input_option(std::string& path);

// Opens a recording. If reading it takes long and standard error is a terminal, progress is shown.
Recording open_input(const std::string& path);

// To be called after the output: prints the recording's problems, and returns the exit status.
int finish_input(const Recording& recording);

}  // namespace perfregs::cli
