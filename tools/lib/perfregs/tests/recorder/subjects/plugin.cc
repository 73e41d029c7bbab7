// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Libraries of the same size, which differ in one constant.
#include "subject.h"

NAMED void plugin_work() {
  for (int n = 0; n < 200'000 + PLUGIN; ++n) asm volatile("");
}
