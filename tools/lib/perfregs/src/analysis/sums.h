// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Adds up figures.
#pragma once

#include "perfregs/figures.h"

namespace perfregs::detail {

void operator+=(Coverage& sum, const Coverage& more);
void operator+=(Figure& sum, const Figure& more);
void operator+=(LaneValues& sum, const LaneValues& more);
void operator+=(FloatWork& sum, const FloatWork& more);
void operator+=(Usage& sum, const Usage& more);

// The least that a figure's share of lanes may well be, given how few samples it rests on. It
// lets figures with many samples and with few be compared.
double sure_share(const Figure& figure);

}  // namespace perfregs::detail
