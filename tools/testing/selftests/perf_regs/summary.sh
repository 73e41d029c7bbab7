#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: summary.sh [-D] [PROGRAM...]
# Runs the tests on each core type, and prints one summary for a bug report.
# Tests that take CPUs offline, suspend or change sysctls are skipped without -D.
set -eu

cd "$(dirname "$0")"
consent=
[ "${1-}" != -D ] || { consent=-D && shift; }
[ $# -gt 0 ] || set -- open_test layout_test values_test step_test avx512_test context_test \
	leak_test rights_test sharing_test pebs_groups_test pebs_driver_test pebs_counts_test \
	power_test

results=$(mktemp -d -t perf_regs.XXXXXX)

count() {
	awk '/^not ok/ { failed++ } /^ok/ { if (/# SKIP/) skipped++; else passed++ }
		END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }' "$@"
}

machine=$(./describe)
printf '%s\n\n' "$machine"

for cpu in $(echo "$machine" | awk '$1 == "CPU" { print $2 }'); do
	for program; do
		log=$results/${program##*/}.$cpu
		if ! "./$program" $consent -c "$cpu" >"$log" 2>&1 && ! grep -q '^not ok' "$log"; then
			echo "not ok - $program did not run to its end" >>"$log"
		fi
		printf '%-18s CPU %-3s %s\n' "$program" "$cpu" "$(count "$log")"
	done
done

printf '\nSkipped:\n'
sed -n 's/^ok .* # SKIP //p' "$results"/* | sort | uniq -c | sort -rn
printf '\nFailed:\n'
# The reasons come before the result.
awk '/^# / { why = why "    " $0 "\n" } /^not ok/ { printf "  %s\n%s", $0, why }
	/^(not )?ok|^TAP/ { why = "" }' "$results"/*

printf '\nThe full results are in %s\n' "$results"
count "$results"/*
! grep -q '^not ok' "$results"/*
