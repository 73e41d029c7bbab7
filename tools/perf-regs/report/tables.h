// SPDX-License-Identifier: GPL-2.0
// The tables that the text and the page both show, as cells of plain text.
#pragma once

#include <string>
#include <vector>

#include "report/formats.h"

namespace perfregs::cli {

struct Column {
  std::string title;
  bool is_number = false;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// The first `limit` functions of an event, or all for 0. Columns that would be empty are left out.
Table function_table(const Subject& subject, size_t event, size_t limit);

// An instruction's operands and arguments, with at most `max_values` values each.
Table operand_table(const InstructionReport& instruction, size_t max_values, size_t max_lanes);

// "mask: 25.0% of the lanes active (3,000 samples, exact)", and the like for the lanes' values.
std::vector<std::string> lane_figures(const InstructionReport& instruction);

}  // namespace perfregs::cli
