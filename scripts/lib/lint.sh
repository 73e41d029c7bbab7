# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # the suites use the variables
# Which files each linter sees. Upstream's files are not in this repository, so
# none of them is among these.

. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"
cd "$TOP" || exit

# Lists our files that match the pathspecs, committed or not. Fails if there are none.
ours() {
	git ls-files --cached --others --exclude-standard -- "$@" | grep .
}

KERNEL_C=('arch/*.[ch]' 'include/*.h' 'kernel/*.[ch]' 'tools/perf/*.[ch]' 'tools/testing/*.[ch]')
QEMU_C=('tools/pmu-model/qemu/*.[ch]')

# tidy COMPILE-DATABASE PATHSPEC...
tidy() {
	local database=$1 file
	shift
	for file in $(ours "$@"); do
		check "clang-tidy $file" clang-tidy-19 --quiet -p "$database" "$file"
	done
}
