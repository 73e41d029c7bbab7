# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs our kselftests in a guest, for the kernel's suites and for "make mutants".

# run_selftests 'OPTIONS OF scripts/vm' 'OPTIONS OF EACH PROGRAM' 'PROGRAM [ARGUMENT...]'...
# Prints their TAP, and replaces the directory ./programs. The programs run from the guest's memory,
# since reading a page from the host would take samples.
run_selftests() {
	local built=$BUILD/selftests/perf_regs script='cp programs/* /tmp; set -f; cd /tmp' command program
	rm -rf programs
	install -D -t programs "$built"/exec_loop_{32,64}
	for command in "${@:3}"; do
		program=${command%% *}
		strip -g -o "programs/$program" "$built/$program"
		script+="; ./$program -D $2${command#"$program"}"
	done
	# shellcheck disable=SC2086 # several words
	"$TOP/scripts/vm" $1 -- sh -c "$script"
}
