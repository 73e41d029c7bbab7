#!/bin/bash
# perf record samples the values of SIMD registers
# SPDX-License-Identifier: GPL-2.0

set -e

# shellcheck source=lib/regloop.sh
. "$(dirname "$0")"/lib/regloop.sh

offered=$(perf record '--user-regs=?' 2>&1 | grep '^available registers:' || true)
if [ "$(uname -m)" != x86_64 ] || [[ $offered != *XMM0-15* ]]; then
	echo "Skipped: no SIMD register can be sampled here"
	exit 2
fi

perfdata=$(mktemp /tmp/__perf_test.perf.data.XXXXX)
trap 'rm -f "$perfdata" "$perfdata.old"' EXIT

# check REGISTERS EXPECTED_TOKENS
check() {
	local field

	echo "Sampling $1"
	perf record -q -B -N -o "$perfdata" -e "$event" --intr-regs="bx,$1" --user-regs="bx,$1" \
		-- perf test -w regloop
	for field in iregs uregs; do
		diff -u <(echo "$2") <(perf script -i "$perfdata" -F "$field" | regloop_samples)
	done
}

# Some kernels have these registers for hardware events alone.
event=cpu-clock:u
perf record -q -B -N -o "$perfdata" -e "$event" --user-regs=xmm true 2>/dev/null || event=cycles:u

case $offered in
*ZMM0-31*) check zmm,opmask "$(regloop_vectors ZMM 0 31 && regloop_opmasks 0 7)" ;;
*YMM0-15*) check ymm "$(regloop_vectors YMM 0 15)" ;;
*) check xmm "$(regloop_vectors XMM 0 15)" ;;
esac

if [[ $offered == *R31* ]]; then
	check r16-31 "$(regloop_egprs 16 31)"
fi
