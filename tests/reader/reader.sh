#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf.data reader and the inner parts of perf-regs, on recordings that the tests build.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

gtests reader "$BUILD/tools/reader-test"
gtests commands "$BUILD/tools/commands-test"
tap_done
