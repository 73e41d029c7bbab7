#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Timer recordings from real processors. SILICON is a directory with NAME.data.xz, the recorded
# programs, and truth.tsv: a heading, then each recording's name, function, kind of finding and share.
# Needs: tools
# shellcheck source=tests/report/checks.sh
. "$(dirname "$0")/checks.sh"

if [ -z "${SILICON-}" ]; then
	skip 'recordings from real processors' 'SILICON= names no directory of them'
	tap_done
fi
check 'the recordings have answers' test "$(wc -l <"$SILICON/truth.tsv")" -gt 1

while read -r name function kind share; do
	xz -dc "$SILICON/$name.data.xz" >"$name.data"
	read_report "$name" -i "$name.data" --symfs "$SILICON"
	finding "first(.findings[] | select(.kind == \"$kind\" and .symbol == \"$function\"))" \
		"$kind" 'v?(add|sub|mul|div|sqrt|fn?m(add|sub))' "$(jq -n "$share * 100")" 5
done < <(tail -n +2 "$SILICON/truth.tsv")

tap_done
