#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The series applies to the newest release that the mirror has of each base. On the bases
# that the other suites do not build, what it touches compiles.
# Needs: perf-options linux-tree
. "$(dirname "$0")/../../scripts/lib/tap.sh"

work=$SCRATCH
. "$TOP/scripts/lib/series.sh"

built=$(base_of "$BUILD/linux")
for base in $(list_bases); do
	newest=$("$TOP/scripts/fetch-linux" --list "$base" | tail -n 1)
	check_applies "$newest"
	[ "$base" = "$built" ] || check_compiles "$newest"
done
rm -rf "$source"
tap_done
