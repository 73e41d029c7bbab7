// SPDX-License-Identifier: GPL-2.0
// Writing to the user. Names come from the recording, so they pass through one of the quoting
// functions on their way out.
#pragma once

#include <string>
#include <string_view>

namespace perfregs::cli {

// Writes to standard output, unbuffered. If nobody reads it any more the program ends quietly; any
// other failure throws.
void write_output(std::string_view text);

// Prints "perf-regs: MESSAGE" on standard error, made printable.
void print_diagnostic(std::string_view message);

// Shows a line of progress on the terminal of standard error, until there is other output.
// Empty text takes the line away.
void show_status(std::string_view text);

// Valid UTF-8 that cannot steer a terminal: controls and stray bytes become \xNN.
std::string printable(std::string_view text);

// A JSON string with its quotes. Stray bytes become U+FFFD.
std::string json_string(std::string_view text);

// A CSV field that no spreadsheet takes for a formula.
std::string csv_field(std::string_view text);

}  // namespace perfregs::cli
