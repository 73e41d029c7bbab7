#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The perf.data reader and the commands dump, info and check, on recordings that the tests build.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

ctests reader "$BUILD/tools" reader-test
ctests commands "$BUILD/tools" commands-test
tap_done
