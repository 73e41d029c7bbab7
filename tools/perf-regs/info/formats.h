// SPDX-License-Identifier: GPL-2.0
// The two ways to describe a recording.
#pragma once

#include <string>

#include "info/counts.h"

namespace perfregs::cli {

std::string as_text(const Recording& recording, const SampleCounts& all);
std::string as_json(const Recording& recording, const SampleCounts& all);

}  // namespace perfregs::cli
