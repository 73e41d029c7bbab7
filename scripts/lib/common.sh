# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Locations and error reporting that every script shares.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
BUILD=${BUILD:-$TOP/build}
CACHE=${CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-regs}

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# The release of a Linux tree, such as 6.12.122, and its base, such as 6.12.
release_of() {
	make -sC "$1" kernelversion
}

base_of() {
	release_of "$1" | cut -d. -f1,2
}
