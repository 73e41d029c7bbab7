# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checks of a report's JSON, for the suites that know the right answer.

# shellcheck source=tests/perf/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../perf/host.sh"

# read_report NAME OPTION...: runs the report, and makes it the subject of the checks below.
read_report() {
	step=$1
	check "$step: is read" sh -c 'perf-regs report --format json "$@" >report.json' - "${@:2}"
}

# read_step STEP: the same for a step of a guest's job.
read_step() {
	check "$1: is recorded" sh -c "cat $1.out && grep -qx 0 $1.status"
	read_report "$1" -i "$1.data"
}

# ask FILTER: runs jq on the report. Each finding has its instruction in .at, and .first is the first.
ask() {
	jq -er ". as \$all | .findings[] |= (.at = \$all.instructions[.instruction]) |
		.first = .findings[0] | $1" report.json
}

# holds WHAT FILTER: the filter gives true. If not, the findings are shown.
holds() {
	check "$step: $1" true_or_findings "$2"
}

true_or_findings() {
	[ "$(ask "$1")" != true ] || return 0
	ask '"unseen: \(.unseen)", (.findings[] | "\(.kind) in \(.symbol), at \(.at.text): \(.text)")'
	return 1
}

# findings 'KIND FUNCTION, ...': these are all the findings, in this order.
findings() {
	holds "the findings are [$1]" "[.findings[] | \"\(.kind) \(.symbol)\"] | join(\", \") == \"$1\""
}

# finding WHICH KIND MNEMONIC PERCENT POINTS: the finding that the filter WHICH picks is of this
# kind, names an instruction that matches MNEMONIC, and has a share within POINTS of PERCENT.
finding() {
	ask "$1 | \"$step: \(.kind) at \(.at.text): \(.share * 1000 | round / 10)% of \(.samples) samples, \" +
		\"and the truth is $4%\"" | diag
	holds "$2 is found at $3, within $5 points of $4%" \
		"$1 | .kind == \"$2\" and (.at.text | test(\"^($3)\")) and (.share * 100 - $4 | fabs) <= $5"
}

# first KIND MNEMONIC PERCENT POINTS: the same for the first finding.
first() {
	finding .first "$@"
}
