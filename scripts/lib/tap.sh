# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a suite in tests/ needs to print TAP. A suite sources this file, which
# leaves it in an empty directory of its own, and ends with tap_done.

. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

tap_count=0
tap_failed=0
SCRATCH=$BUILD/test/$(basename "$0" .sh)
rm -rf "$SCRATCH"
mkdir -p "$SCRATCH"
cd "$SCRATCH" || exit

# Prints its input as comments.
diag() {
	sed 's/^/# /'
}

pass() {
	echo "ok $((++tap_count)) - $1"
}

fail() {
	echo "not ok $((++tap_count)) - $1"
	tap_failed=1
}

# skip NAME REASON
skip() {
	pass "$1 # SKIP $2"
}

# check NAME COMMAND...: passes if COMMAND does, and shows its output if not.
check() {
	local name=$1 output
	shift
	if output=$("$@" 2>&1); then
		pass "$name"
	else
		fail "$name"
		tail -n 60 <<<"$output" | diag
	fi
}

# is NAME ACTUAL EXPECTED
is() {
	check "$1" diff -u --label expected --label actual <(echo "$3") <(echo "$2")
}

# like NAME TEXT REGEX: some line of TEXT matches.
like() {
	if grep -qE -- "$3" <<<"$2"; then
		pass "$1"
	else
		fail "$1"
		{ echo "no line matches '$3' in:" && tail -n 60 <<<"$2"; } | diag
	fi
}

# subtests PREFIX COMMAND...: takes the results of a command that prints TAP
# as our own. A bad exit status, or a plan that was not kept, is a failure too.
subtests() {
	local prefix=$1 output status=0 line plan=none seen=0 failures=0
	shift
	output=$("$@" 2>&1) || status=$?
	while IFS= read -r line; do
		if [[ $line =~ ^(not )?ok\ [0-9]+\ (-\ )?(.*) ]]; then
			seen=$((seen + 1))
			if [ -n "${BASH_REMATCH[1]}" ]; then
				failures=$((failures + 1))
				fail "$prefix: ${BASH_REMATCH[3]}"
			else
				pass "$prefix: ${BASH_REMATCH[3]}"
			fi
		elif [[ $line =~ ^1\.\.([0-9]+) ]]; then
			plan=$((${plan/none/0} + BASH_REMATCH[1]))
		else
			echo "# ${line#\# }"
		fi
	done <<<"$output"
	if [ "$plan" != "$seen" ] || [ "$seen" -eq 0 ] || { [ "$status" -ne 0 ] && [ "$failures" -eq 0 ]; }; then
		fail "$prefix: exit status $status, $seen results for a plan of $plan"
	fi
}

# gtests PREFIX BINARY [ARGUMENT...]: the same for a GoogleTest program.
gtests() {
	local prefix=$1 report=$SCRATCH/gtest.json
	shift
	subtests "$prefix" gtest_as_tap "$report" "$@"
}

gtest_as_tap() {
	local report=$1 status=0
	shift
	rm -f "$report"
	"$@" --gtest_brief=1 --gtest_output="json:$report" 2>&1 | diag
	status=${PIPESTATUS[0]}
	jq -r '[.testsuites[].testsuite[]] | (to_entries[] | .value as $t |
		(if $t.failures then "not ok" else "ok" end) + " \(.key + 1) \($t.classname).\($t.name)" +
		(if $t.result == "SKIPPED" then " # SKIP see its output" else "" end)), "1..\(length)"' "$report"
	return "$status"
}

tap_done() {
	echo "1..$tap_count"
	exit "$tap_failed"
}
