// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Sums a function's samples and figures, by loop.
#pragma once

#include <map>

#include "analysis/sources.h"

namespace perfregs::detail {

// Of a loop without the loops within it, or of the code outside all loops.
struct Account {
  Usage usage;
  double calling_weight = 0;
  double instruction_weight = 0;
};

struct Accounts {
  std::map<uint32_t, Account> by_loop;  // kNone for the code outside; only those with samples
  Usage total;
};

// Also adds to the event what concerns it as a whole, unless that is null.
Accounts settle(const Sources& sources, uint32_t routine, EventReport* event);

}  // namespace perfregs::detail
