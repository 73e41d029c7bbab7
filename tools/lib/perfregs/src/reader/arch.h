// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Tells the architecture of the recorded machine.
#pragma once

#include "reader/index.h"

namespace perfregs::detail {

// Uses the header if it names the architecture, and otherwise the register masks and mapped files.
Arch recorded_arch(const Index& index);

}  // namespace perfregs::detail
