#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Finding binaries and naming their code, on small programs that the tests compile.
# Needs: tools-tests new-elfutils
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

gtests symbols "$BUILD/tools/symbols-test"
gtests 'new elfutils' env EXPECT_NEW_ELFUTILS=1 LD_LIBRARY_PATH="$BUILD/elfutils/usr/lib/x86_64-linux-gnu" \
	"$BUILD/tools/symbols-test" --gtest_filter='DebugFiles.*'
gtests command "$BUILD/tools/binaries-test"
tap_done
