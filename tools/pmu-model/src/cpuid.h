// SPDX-License-Identifier: GPL-2.0
// The PMU's part of CPUID.
#pragma once

#include <cstdint>

#include "profile.h"

namespace pmu {

// `core` is null if the profile has no Intel PMU.
Leaf AmendCpuid(const Profile& profile, const IntelCore* core, uint32_t leaf, uint32_t subleaf,
                Leaf from_host);

}  // namespace pmu
