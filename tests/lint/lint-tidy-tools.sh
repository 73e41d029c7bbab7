#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# clang-tidy for libperfregs and perf-regs. Nearly all its time goes to the standard headers, so the
# files of a directory are linted as one, and their private names must differ.
# Needs: packages-tools
. "$(dirname "$0")/../../scripts/lib/lint.sh"

check 'CMake lists the flags of each file' cmake -S "$TOP/tools/perf-regs" -B "$SCRATCH/flags" -G Ninja \
	-DPERFREGS_WERROR=ON -DPERFREGS_TESTS=ON -DPERFREGS_UNITY=OFF

# together NAME FILE...: with the flags of the first file, and those that the examples need.
# Clang 19 finds a deprecated call inside GCC 12's std::stable_sort. The build still checks ours.
together() {
	local others=("${@:3}")
	check "clang-tidy $1" clang-tidy-19 --quiet -p "$SCRATCH/flags" --checks=-bugprone-suspicious-include \
		--extra-arg={-mavx2,-mfma,-Wno-deprecated-declarations} \
		"${others[@]/#/--extra-arg=-include$TOP/}" "$2"
}

# A program, and a file that is built in place of others or with flags of its own.
stands_alone() {
	[[ $1 = */subjects/* || $1 = */unsupported.cc ]] || grep -qE '^int main|LLVMFuzzerTestOneInput' "$1"
}

declare -A directories
for file in $(ours tools/{lib/perfregs,perf-regs}/'*.cc'); do
	if stands_alone "$file"; then
		together "$file" "$file"
	else
		directories[${file%/*}]+=" $file"
	fi
done
for directory in "${!directories[@]}"; do
	# shellcheck disable=SC2086 # a list of files
	together "$directory" ${directories[$directory]}
done

tap_done
