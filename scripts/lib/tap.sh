# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a suite in tests/ needs to print TAP. A suite sources this file, which
# leaves it in an empty directory of its own, and ends with tap_done.
#
# Two rules keep a broken tool from passing a check:
# - If a $(...), a <(...) or another subshell ends with a failed command or pipeline, the next
#   result is a failure. Write "$(failing COMMAND)" where the command is meant to fail.
# - Empty text matches nothing. Use is_empty where no output is the right answer.

. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

tap_count=0
tap_failed=0
SCRATCH=$BUILD/test/$(basename "$0" .sh)
rm -rf "$SCRATCH"
mkdir -p "$SCRATCH"
cd "$SCRATCH" || exit

# Bash drops the status of a subshell whose output becomes an argument. So a subshell in which a
# command fails writes to this file as it exits, unless it recovered or merely lost its reader.
tap_errors=$SCRATCH.errors
: >"$tap_errors"
set -o errtrace -o pipefail
trap 'tap_on_error "${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND"' ERR

tap_on_error() {
	tap_culprit=$1
	[ "$BASHPID" -eq $$ ] || trap 'tap_on_exit $?' EXIT
}

tap_on_exit() {
	local sigpipe=141
	[ "$1" -eq 0 ] || [ "$1" -eq $sigpipe ] || echo "status $1 at $tap_culprit" >>"$tap_errors"
}

# failing COMMAND...: succeeds if COMMAND exits with an error, but not if it crashes or is missing.
failing() {
	local status=0
	"$@" || status=$?
	case $status in
	0 | 12[67] | 13[2-9]) return 1 ;;
	esac
}

# Prints its input as comments.
diag() {
	sed 's/^/# /'
}

pass() {
	if [ -s "$tap_errors" ]; then
		fail "$1"
	else
		echo "ok $((++tap_count)) - $1"
	fi
}

fail() {
	echo "not ok $((++tap_count)) - $1"
	tap_failed=1
	diag <"$tap_errors"
	: >"$tap_errors"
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
	same_files "$1" <(echo "$2") <(echo "$3")
}

# same_files NAME ACTUAL EXPECTED: they have the same bytes, which are not all white space.
same_files() {
	check "$1" tap_compare "$2" "$3"
}

tap_compare() {
	cat "$2" >"$SCRATCH.expected" || return
	diff -au --label expected --label actual "$SCRATCH.expected" "$1" || return
	LC_ALL=C grep -aq '[^[:space:]]' "$SCRATCH.expected" || { echo 'both sides are empty' && return 1; }
}

# is_empty NAME TEXT
is_empty() {
	if [ -z "$2" ]; then
		pass "$1"
	else
		fail "$1"
		{ echo 'expected nothing, but got:' && tail -n 60 <<<"$2"; } | diag
	fi
}

# like NAME TEXT REGEX: some line of TEXT matches.
like() {
	if [ -n "$2" ] && [ -n "$3" ] && grep -qE -- "$3" <<<"$2"; then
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

# ctests PREFIX DIRECTORY TEST: the same for a GoogleTest program that CTest runs in a build directory.
ctests() {
	gtests "$1" through_ctest "$2" "$3"
}

# CTest passes no arguments on, so GoogleTest gets its options from the environment.
through_ctest() {
	GTEST_BRIEF=${3#*=} GTEST_OUTPUT=${4#*=} \
		ctest --test-dir "$1" --tests-regex "^$2\$" --no-tests=error --output-on-failure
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
	[ ! -s "$tap_errors" ] || fail 'a command failed after the last check'
	echo "1..$tap_count"
	exit "$tap_failed"
}
