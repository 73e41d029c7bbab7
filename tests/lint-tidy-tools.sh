#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# clang-tidy for libperfregs and perf-regs.
. "$(dirname "$0")/../scripts/lib/lint.sh"

tidy "$BUILD/tools" tools/{lib/perfregs,perf-regs}/'*'.{cc,cpp}

tap_done
