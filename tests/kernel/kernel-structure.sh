#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The files of the driver, and those of the selftests' library, depend on each
# other one way only. The bugs that "make mutants" plants still apply.
# Needs: kernel selftests
. "$(dirname "$0")/../../scripts/lib/tap.sh"

# uses OBJECT...: prints "A B" for each symbol that A takes from B.
uses() {
	nm -A -P -g "$@" >symbols || return
	awk '$3 == "U" { user[NR] = $1; symbol[NR] = $2; next } { home[$2] = $1 }
		END { for (i in user) if (symbol[i] in home) print user[i], home[symbol[i]] }' symbols
}

# one_way OBJECTS SOURCE...: tsort fails on a loop, and prints it.
one_way() {
	local names=("${@:2}")
	names=("${names[@]##*/}")
	names=("${names[@]/%.[cS]/.o}")
	uses "${names[@]/#/$1/}" >edges && [ -s edges ] && tsort edges
}

mapfile -t driver < <(printf '%s\n' "$TOP"/arch/x86/events/intel/*.c | grep -v _test.c)
check "the driver's files depend on each other one way" \
	one_way "$BUILD/kernel/arch/x86/events/intel" "${driver[@]}"
check "so do those of the selftests' library" \
	one_way "$BUILD/selftests/perf_regs" "$TOP"/tools/testing/selftests/perf_regs/lib/*.[cS]

for patch in "$TOP"/tests/kernel/mutants/*.patch; do
	check "${patch##*/} applies" patch --dry-run -d "$BUILD/linux" -p1 -F0 -f -i "$patch"
done

tap_done
