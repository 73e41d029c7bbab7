# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Boots the guests of runs.sh, and takes their results as the suite's.

# shellcheck source=scripts/lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/tap.sh"
. "$TOP/tests/kernel/runs.sh"

fail_skips() {
	"$@" | sed -E 's/^ok (.*) # SKIP /not ok \1: skipped: /'
	return "${PIPESTATUS[0]}"
}

# KERNEL_WITHOUT_FLAGS names a kernel without CONFIG_PERF_SIMD_REGS_FLAGS, to test in place of ours.
guest() {
	local features=$1 options=$2 label command program script='set -f; cd /tmp'
	shift 2
	label=$(sed -E 's/--(cpu|model|append) //g; s/--smp /smp=/; s/--copy //' <<<"$options")

	if [ -n "${KERNEL_WITHOUT_FLAGS-}" ]; then
		features=${features/,flags/}
		options+=" --kernel $KERNEL_WITHOUT_FLAGS"
	fi

	mkdir programs
	cp "$BUILD"/selftests/perf_regs/exec_loop_{32,64} programs
	for command; do
		program=${command%% *}
		strip -g -o "programs/$program" "$BUILD/selftests/perf_regs/$program"
		script+="; ./$program -D -t ${TEST_TIMEOUT:-180} -m $features${command#"$program"}"
	done

	# From memory, since a page that is read from the host would take samples.
	# shellcheck disable=SC2086 # several words
	subtests "$label" fail_skips "$TOP/scripts/vm" $options -- sh -c "cp programs/* /tmp; $script"
	rm -r programs
}
