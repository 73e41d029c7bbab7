#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The wording, formats and options of report, annotate and diff, on recordings that the tests build.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

ctests views "$BUILD/tools" views-test
tap_done
