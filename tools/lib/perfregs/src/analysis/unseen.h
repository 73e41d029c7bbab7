// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// How much of the floating-point work the samples let the analysis judge.
#pragma once

#include "analysis/sources.h"

namespace perfregs::detail {

// An instruction's equal part of its block's weight, if it is floating-point arithmetic.
FloatWork float_work_of(const Sources& sources, uint32_t routine, uint32_t block, uint32_t step);

}  // namespace perfregs::detail
