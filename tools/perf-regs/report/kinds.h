// SPDX-License-Identifier: GPL-2.0
// The names that programs know the kinds of findings by, and the --fail-on option that takes them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "perfregs/analysis.h"

namespace perfregs::cli {

constexpr int kExitFindings = 3;

// "denormals"
std::string_view kind_name(Finding::Kind kind);

// The names may be in any letter case and have hyphens for underscores, and "any" stands for all
// kinds. Throws UsageError for an unknown one.
std::set<Finding::Kind> kinds_named(const std::vector<std::string>& names);

}  // namespace perfregs::cli
