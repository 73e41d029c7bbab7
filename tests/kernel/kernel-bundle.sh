#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The bundle of kselftests, as the owner of a machine runs it.
# Needs: guest bundle stock-kernels
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

tar -xf "$BUILD/perf-regs-selftests.tar.gz"

# A guest with copies has no C library, so this also shows that the programs are static.
summary() {
	"$TOP/scripts/vm" --copy "$@" -- perf-regs-selftests/summary.sh layout_test avx512_test power_test
	echo "status $?"
}

good=$(summary --cpu pantherlake)
like 'it shows the PEBS leaf of the big cores' "$good" '^  CPUID 23\.4: 00000000 60060378 '
like 'and of the small ones' "$good" '^  CPUID 23\.4: 00000000 60060338 '
like 'and what the driver made of it' "$good" '^  pebs_regs: gpr xmm ymm ssp$'
is 'a program runs once on each core type' "$(grep -cE '^layout_test +CPU [01] +[1-9][0-9]* passed, 0 failed' <<<"$good")" 2
like 'skips have their reason' "$good" '^ +[0-9]+ needs AVX-512 state$'
like 'nothing disturbs the machine unasked' "$good" '^power_test +CPU 0 +0 passed, 0 failed, [1-9][0-9]* skipped'
like 'and the summary says how to ask' "$good" '^ +[0-9]+ needs -D, since it disturbs the machine$'
like 'a good kernel passes' "$good" '^status 0$'

stock=$(summary --cpu nopmu --kernel "$BUILD/stock/vmlinuz-6.12")
like 'a kernel without the series fails' "$stock" '^status 1$'
like 'and the summary says why' "$stock" '^    # .*Argument list too long$'

tap_done
