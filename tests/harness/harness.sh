#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The helpers of scripts/lib/tap.sh fail when they should, and only then.
# Needs: nothing
# shellcheck disable=SC2016 # the inner suites expand these
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"

# gives RESULTS CODE: runs CODE as a suite. RESULTS has a letter for each result, P if it passed and
# F if it failed. This uses none of the comparisons that it tests.
gives() {
	local status=0 expected=0 results
	BUILD=$SCRATCH bash -c ". ${TOP@Q}/scripts/lib/tap.sh; $2; tap_done" inner >output 2>&1 || status=$?
	results=$(sed -n 's/^ok .*/P/p; s/^not ok .*/F/p' output | tr -d '\n')
	[[ $1 != *F* ]] || expected=1
	if [ "$results $status" = "$1 $expected" ]; then
		pass "$1: $2"
	else
		fail "$1: $2"
		diag <output
	fi
}

# shellcheck disable=SC2317 # the inner suites call it
crash() {
	sh -c 'ulimit -c 0; kill -SEGV $$'
}
export -f crash

gives PF 'check a true; check b false'
gives PF 'is a x x; is b x y'
gives PF 'like a xyz ^x; like b xyz ^y'
gives PF 'is_empty a "$(true)"; is_empty b x'
gives PF 'same_files a <(seq 3) <(seq 3); same_files b <(seq 3) <(seq 4)'

# Empty text matches nothing.
gives FF 'is a "" ""; is b " " " "'
gives FF 'like a "" "x*"; like b x ""'
gives FF ': >empty; same_files a empty empty; same_files b absent absent'

# A failed command fails the next result, even if its output is right.
gives FP 'is a "$(echo x; false)" x; is b x x'
gives F 'is a x "$(echo x; crash)"'
gives F 'is a "$(crash | wc -l)" "$(echo 0)"'
gives F 'like a "x $(no-such-command)" x'
gives F 'is_empty a "$(crash)"'
gives F 'text=$(echo x; false); is a "$text" x'
gives F 'same_files a <(echo x; crash) <(echo x)'
gives PF 'pass a; : "$(false)"'

# These failures are expected.
gives P 'is a "$(false; echo $?)" 1'
gives P 'text=$(exit 3) || status=$?; is a "$status" 3'
gives P 'text=$(sh -c "exit 3") || status=$?; is a "$status" 3'
gives P 'false; is a $? 1'
gives P 'is a "$(yes | head -n 1)" y'
gives FP 'check a false; check b true'
gives PFF 'is a "x$(failing false)" x; is b "x$(failing true)" x; is c "x$(failing crash)" x'

gives PP 'subtests a printf "ok 1 x\nok 2 y\n1..2\n"'
gives PF 'subtests a printf "ok 1 x\nnot ok 2 y\n1..2\n"'
gives PF 'subtests a printf "ok 1 x\n1..2\n"'
gives PF 'subtests a sh -c "echo ok 1 x; echo 1..1; exit 1"'
gives F 'subtests a true'
gives F 'gtests a true'

tap_done
