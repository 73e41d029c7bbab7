#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Finding binaries and naming their code, on small programs that the tests compile.
# Needs: tools-tests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../scripts/lib/tap.sh"

gtests symbols "$BUILD/tools/symbols-test"
tap_done
