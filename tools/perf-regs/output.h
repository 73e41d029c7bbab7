// SPDX-License-Identifier: GPL-2.0
// Standard output, messages and the line of progress, which may all share one terminal.
#pragma once

#include <string>
#include <string_view>

namespace perfregs::cli {

// Writes to standard output, unbuffered. If nobody reads it any more the program ends quietly, with
// `status_if_closed`; any other failure throws.
void write_output(std::string_view text, int status_if_closed = 0);

// Prints "perf-regs: MESSAGE" on standard error, made printable.
void print_diagnostic(std::string_view message);
// The line that it would print.
std::string diagnostic_line(std::string_view message);

// Shows a line of progress on the terminal of standard error, until there is other output.
// Empty text takes the line away.
void show_status(std::string_view text);

}  // namespace perfregs::cli
