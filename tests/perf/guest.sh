# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# For the jobs that the perf suites run in a guest. A step NAME leaves what perf
# printed in NAME.out, its exit status in NAME.status, and NAME.data.

WORKLOAD='perf test -w regloop 10'

# Each 'perf record' reads all kernel symbols, which is most of its time under
# emulation. No test needs them.
grep -m 1 ' _text$' /proc/kallsyms >/tmp/kallsyms
mount --bind /tmp/kallsyms /proc/kallsyms

# run NAME COMMAND...
run() {
	name=$1
	shift
	"$@" >"$name.out" 2>&1
	echo $? >"$name.status"
}

# record NAME OPTION...: records $WORKLOAD, about once in a million instructions or ns.
record() {
	name=$1
	shift
	# shellcheck disable=SC2086 # a command and its arguments
	run "$name" perf record -B -N --no-bpf-event -o "$name.data" -c 1000003 "$@" -- $WORKLOAD
}

# refuse NAME OPTION...: a recording that is to fail. What perf says to try is step NAME-try.
refuse() {
	record "$@"
	# shellcheck disable=SC2046 # the options
	record "$1-try" $(sed -n 's/^Try: perf record //p' "$1.out")
}
