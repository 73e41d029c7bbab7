#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The PEBS decoder on its own: in user space with sanitizers, and under KUnit.
# Needs: guest decoder-tests
. "$(dirname "$0")/../../scripts/lib/tap.sh"

gtests property "$BUILD/decoder/property_test"

# KUnit indents the cases of a suite, and sums them up in one more result.
kunit() {
	"$TOP/scripts/vm" --append 'kunit.enable=1 kunit.autorun=1' -- \
		cat /sys/kernel/debug/kunit/pebs_decode/results | sed -n 's/^    //p'
}
subtests kunit kunit

tap_done
