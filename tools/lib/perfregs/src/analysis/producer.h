// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// An interrupt that comes during slow arithmetic is taken at the next instruction, which often just
// stores the result.
#pragma once

#include "analysis/decoder.h"

namespace perfregs {

// In bytes: how much preceding code stand_for_producer() can use.
constexpr size_t kLongestArithmetic = 11;

// If `preceding` ends with the arithmetic that `store` stores, makes `store` count as such.
void stand_for_producer(Instruction& store, const Code& preceding);

}  // namespace perfregs
