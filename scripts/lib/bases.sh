# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reads the table of bases, patches/linux/bases.

list_bases() {
	awk '/^[0-9]/ { print $1 }' "$TOP/patches/linux/bases"
}

# Sets pinned, oldest and suites from the row of a base.
read_base() {
	# shellcheck disable=SC2034 # for the caller
	read -r _ pinned oldest suites < <(awk -v name="$1" '$1 "" == name' "$TOP/patches/linux/bases") ||
		die "error: the series is not for Linux $1; its bases are: $(list_bases | xargs)"
}
