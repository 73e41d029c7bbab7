#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tests in tools/perf that open events: the attr tests, and our shell test.
# shellcheck source=tests/perf/host.sh
. "$(dirname "$0")/perf/host.sh"

TESTS=$BUILD/linux/tools/perf/tests

# 'perf test' runs attr.py in the same way, but finds it only in an installed perf.
guest own-tests --cpu sapphirerapids <<END
run attr /usr/bin/python3 -B $TESTS/attr.py -d $TESTS/attr -p perf -vv
run shell $TESTS/shell/record_simd_regs.sh
END

is 'attr.py passes' "$(<attr.status)" 0
check 'the shell test of SIMD values passes' grep -qx 0 shell.status

tap_done
