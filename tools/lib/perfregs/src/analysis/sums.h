// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Adds up the figures of a report.
#pragma once

#include "perfregs/analysis.h"

namespace perfregs {

void operator+=(Coverage& sum, const Coverage& more);
void operator+=(Figure& sum, const Figure& more);
void operator+=(LaneValues& sum, const LaneValues& more);
void operator+=(LaneHeat& sum, const LaneHeat& more);
void operator+=(Usage& sum, const Usage& more);
void operator+=(EventReport& sum, const EventReport& more);

}  // namespace perfregs
