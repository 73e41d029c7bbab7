// SPDX-License-Identifier: GPL-2.0
// The tables that the text and the page both show, as cells of plain text.
#pragma once

#include <string>
#include <vector>

#include "report/subject.h"

namespace perfregs::cli {

struct Column {
  std::string title;
  bool is_number = false;
  bool is_name = false;  // it has the full names of functions, which can be very long
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// The first `limit` functions of an event, or all for 0. Columns that would be empty are left out.
Table function_table(const Subject& subject, size_t event, size_t limit);
Table loop_table(const Subject& subject, size_t event, size_t limit);

// "80.0% denormal" and the like: the shares that are not 0%, or with `all` each that was measured.
std::vector<std::string> value_shares(const LaneValues& values, bool all);

// Whether the figures of an instruction leave out an input that no sample showed.
bool has_hidden_input(const InstructionReport& instruction);

// An instruction's operands and arguments, with at most `max_values` values each.
Table operand_table(const InstructionReport& instruction, size_t max_values, size_t max_lanes);

// "mask: 25.0% of the lanes active (3,000 samples)", and the like for the lanes' values.
std::vector<std::string> lane_figures(const InstructionReport& instruction);

}  // namespace perfregs::cli
