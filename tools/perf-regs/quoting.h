// SPDX-License-Identifier: GPL-2.0
// Names come from the recording, so they pass through one of these on their way out.
#pragma once

#include <string>
#include <string_view>

namespace perfregs::cli {

// Valid UTF-8 that cannot steer a terminal: controls and stray bytes become \xNN.
std::string printable(std::string_view text);

// A JSON string with its quotes. Stray bytes become U+FFFD.
std::string json_string(std::string_view text);

// A CSV field that no spreadsheet takes for a formula.
std::string csv_field(std::string_view text);

}  // namespace perfregs::cli
