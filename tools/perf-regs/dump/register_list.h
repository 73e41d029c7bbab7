// SPDX-License-Identifier: GPL-2.0
// The list of --regs, in the words of perf record.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace perfregs::cli {

// An item is a register, a range ("ymm0-3", "k1-k2") or a class ("zmm", "opmask"), in any letter
// case. Throws UsageError for one that names none of `recorded`.
std::set<std::string> registers_named(const std::vector<std::string>& items,
                                      const std::set<std::string>& recorded);

}  // namespace perfregs::cli
