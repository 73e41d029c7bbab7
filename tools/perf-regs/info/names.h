// SPDX-License-Identifier: GPL-2.0
// The names that both formats of perf-regs info use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "perfregs/event.h"

namespace perfregs::cli {

std::vector<std::string> field_names(const Event& event);
// With `ranges`, a run of vectors or predicates is one item: "zmm0-31".
std::vector<std::string> register_names(const RegisterSet& set, bool ranges);
std::string_view arch_name(Arch arch);

}  // namespace perfregs::cli
