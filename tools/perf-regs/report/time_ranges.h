// SPDX-License-Identifier: GPL-2.0
// The argument of --time, which has the forms that perf report takes.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "perfregs/analysis.h"

namespace perfregs::cli {

// Parses either "START,STOP START,STOP ..." in seconds, where either end may be left out, or a list
// with commas of "10%/2", "0%-10%" and "50%". Only for percentages does it call `whole`, which
// gives the times of the first and the last sample. Throws UsageError.
std::vector<TimeRange> parse_time_ranges(std::string_view text,
                                         const std::function<TimeRange()>& whole);

}  // namespace perfregs::cli
