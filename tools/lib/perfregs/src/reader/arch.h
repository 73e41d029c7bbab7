// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Tells the architecture of the recorded machine.
#pragma once

#include "reader/index.h"

namespace perfregs::detail {

// From the recording's own word if it has one, and otherwise from its contents.
Arch recorded_arch(const Index& index);

}  // namespace perfregs::detail
