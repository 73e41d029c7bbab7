#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Recordings made by other people, on other machines. CORPUS is a directory with a MANIFEST.tsv: a
# heading, then for each file its name and its number of samples ("-" if it must be refused). The
# words "not records" in a line mark a file with damage after its samples.
# Needs: tools
# shellcheck source=scripts/lib/tap.sh
. "$(dirname "$0")/../../scripts/lib/tap.sh"
PATH=$BUILD/bin:$PATH

if [ -z "${CORPUS-}" ]; then
	skip 'the corpus' 'CORPUS= names no directory of recordings'
	tap_done
fi
check 'the corpus has a manifest' test -s "$CORPUS/MANIFEST.tsv"

# outcome FILTER ARGUMENT...: what jq makes of the output of perf-regs, and its exit status.
outcome() {
	perf-regs "${@:2}" 2>errors | jq -s "$1"
	echo "status ${PIPESTATUS[0]}"
}

while IFS=$'\t' read -r name samples rest; do
	file=$CORPUS/$name
	if [ "$samples" = - ]; then
		is "$name is refused" "$(outcome length info -i "$file")" $'0\nstatus 1'
		like "$name: the message says why" "$(<errors)" 'obsolete'
		continue
	fi
	expected=$samples$'\nstatus 0'
	[[ $rest != *'not records'* ]] || expected=$samples$'\nstatus 1'
	is "$name: info" "$(outcome '.[0].samples' info --format json -i "$file")" "$expected"
	is "$name: report" "$(outcome '[.[0].events[].samples] | add // 0' report --format json -i "$file")" "$expected"
	is "$name: dump, from a pipe" "$(outcome length dump --format jsonl -i - < <(cat "$file"))" "$expected"
done < <(tail -n +2 "$CORPUS/MANIFEST.tsv")
tap_done
