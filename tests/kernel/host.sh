# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Boots the guests of runs.sh, and takes their results as the suite's.

# shellcheck source=scripts/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/tap.sh"
. "$TOP/scripts/lib/selftests.sh"
. "$TOP/tests/kernel/runs.sh"

fail_skips() {
	"$@" | sed -E 's/^ok (.*) # SKIP /not ok \1: skipped: /'
	return "${PIPESTATUS[0]}"
}

# run_list FUNCTION: boots each guest that this function of runs.sh lists. KERNEL_WITHOUT_FLAGS names
# a kernel without CONFIG_PERF_SIMD_REGS_FLAGS, to test in place of ours.
run_list() {
	local fields features options label
	while IFS=$'\t' read -u 3 -ra fields; do
		features=${fields[0]} options=${fields[1]}
		label=$(sed -E 's/--(cpu|model|append) //g; s/--smp /smp=/; s/--copy //' <<<"$options")
		if [ -n "${KERNEL_WITHOUT_FLAGS-}" ]; then
			features=${features/,flags/}
			options+=" --kernel $KERNEL_WITHOUT_FLAGS"
		fi
		subtests "$label" fail_skips \
			run_selftests "$options" "-t ${TEST_TIMEOUT:-180} -m $features" "${fields[@]:2}"
	done 3< <("$1")
}
