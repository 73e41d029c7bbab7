#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The analysis, on recordings that the tests build.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

ctests analysis "$BUILD/tools" analysis-test
tap_done
