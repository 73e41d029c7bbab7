#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tests in tools/perf that open events: the attr tests, and our shell test.
# Needs: guest
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/host.sh"

TESTS=$BUILD/linux/tools/perf/tests

# 'perf test' runs attr.py in the same way, but finds it only in an installed perf.
# On 6.18 it is among the shell tests.
if [ -d "$TESTS/attr" ]; then
	ATTR="/usr/bin/python3 -B $TESTS/attr.py -d $TESTS/attr -p perf -v"
else
	ATTR="/usr/bin/python3 -B $TESTS/shell/lib/attr.py -d $TESTS/shell/attr -p perf -v"
fi

guest record --cpu sapphirerapids <<END
run attr $ATTR -t 'test-record-*'
run shell $TESTS/shell/record_simd_regs.sh
END
check "the attr tests of perf record pass" grep -qx 0 attr.status
check 'the shell test of SIMD values passes' grep -qx 0 shell.status

# On Intel, perf stat adds top-down events that 6.12's expectations do not all list.
guest stat --cpu amd <<<"run attr $ATTR -t 'test-stat-*'"
check "the attr tests of perf stat pass" grep -qx 0 attr.status

tap_done
