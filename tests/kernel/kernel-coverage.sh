#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each of our kselftests runs in some guest, and the headers that they use stand alone.
# Needs: selftests
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"
. "$TOP/tests/kernel/runs.sh"

programs=$BUILD/selftests/perf_regs

# list PROGRAM [ARGUMENT...]
list() {
	"$programs/$1" -l "${@:2}" | sed "s/^/$1: /"
}

touch idle
for suite in $(compgen -A function runs_); do
	"$suite"
done | while IFS=$'\t' read -ra fields; do
	for command in "${fields[@]:2}"; do
		read -ra words <<<"$command"
		list "${words[0]}" -m "${fields[0]}" "${words[@]:1}" | grep . || echo "$command" >>idle
	done
done | sort -u >run

for program in "$programs"/{*_test,fuzz,soak}; do
	list "${program##*/}"
done | sort >all

is_empty 'each command of each guest selects a test' "$(cat idle)"
is 'only IBS, which nothing here emulates, is left out' "$(comm -23 all run)" 'open_test: IBS needs allow-skid'

for header in asm/perf_regs.h linux/perf_event.h; do
	check "$header compiles alone" gcc -Werror -fsyntax-only -I "$BUILD/selftests/include" -x c - <<<"#include <$header>"
done
check 'so do the masks of asm/perf_regs.h' gcc -Werror -fsyntax-only -I "$BUILD/selftests/include" -x c - <<-'END'
	#include <asm/perf_regs.h>
	_Static_assert(PERF_X86_EGPRS_MASK == 0xffff000000, "");
	_Static_assert(PERF_X86_SIMD_VEC_MASK == 0xffffffff, "");
	_Static_assert(PERF_X86_SIMD_PRED_MASK == 0xff, "");
END

tap_done
