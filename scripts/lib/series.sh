# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # the caller sets $work
# Applies the Linux series to a source and compiles parts of the result, under $work.

. "$TOP/scripts/lib/bases.sh"
. "$TOP/scripts/lib/tree/import.sh"

source=$work/linux
fragments=$TOP/scripts/kconfig

# kbuild NAME ARGUMENT...: runs make for the objects in $work/NAME.
kbuild() {
	"$TOP/scripts/kbuild" "$source" "$work/$1" -s KCFLAGS=-Werror "${@:2}"
}

in_source() {
	git -C "$source" -c user.name=check -c user.email=check@localhost "$@"
}

# apply_series SOURCE: unpacks it as $source, exports the series for it, and applies that with
# git am. Only the files that the series touches are put under git, which is much faster.
apply_series() {
	local base files export=$work/export
	rm -rf "$source" "$export"
	mkdir -p "$export"
	unpack_source "$1" "$source" && base=$(base_of "$source") || return
	mapfile -t files < <(BUILD=$export "$TOP/scripts/tree" touched linux "$base")
	unpack_source "$source" "$export/touched" "${files[@]}" &&
		BUILD=$export "$TOP/scripts/tree" import linux "$export/touched" &&
		BUILD=$export "$TOP/scripts/tree" export linux "$export/series" || return

	in_source init -q && in_source add -f "${files[@]}" && in_source commit -qm base && in_source tag base &&
		in_source am --quiet --whitespace=nowarn "$export"/series/00{0[1-9],[1-9]?}-*.patch
}

# is_configured NAME OBJECT
is_configured() {
	# shellcheck disable=SC2016 # for make to expand
	make -s -f "$work/$1/include/config/auto.conf" -f "$source/${2%/*}/Makefile" BITS=64 \
		--eval 'list: ; @echo $(obj-y)' list | grep -qwF "${2##*/}"
}

# build_objects NAME: compiles the kernel's C files among the paths on its input. Those
# that the configuration does not have are listed in $work/NAME/left-out.
build_objects() {
	local object objects=()
	while read -r object; do
		if is_configured "$1" "$object"; then objects+=("$object"); else echo "$object"; fi
	done < <(sed -n '/^tools\//d; s/\.c$/.o/p') >"$work/$1/left-out"
	[ "${#objects[@]}" -eq 0 ] || kbuild "$1" "${objects[@]}"
}

build_perf() {
	mkdir -p "$work/perf"
	xargs make -s -C "$source/tools/perf" O="$work/perf" DEBUG=1 "$work/perf/perf" <"$BUILD/perf-options"
}

# Compiles the kernel's objects that apply_series has touched, and perf.
check_compiles() {
	rm -rf "$work"/{objects,perf}
	check "$1: the kernel can be configured" \
		"$TOP/scripts/configure-kernel" "$source" "$work/objects" "$fragments"/{small,flags,tests}.config
	check "$1: the touched objects compile" build_touched
	is_empty "$1: only 32-bit code was left out" "$(sed /_32.o/d "$work/objects/left-out")"
	check "$1: perf builds" build_perf
}

build_touched() {
	kbuild objects prepare && in_source diff --name-only base HEAD | build_objects objects &&
		[ -s "$work/objects/arch/x86/events/intel/pebs_drain.o" ]
}

# check_applies RELEASE: takes the nearest release if the mirror has lost that one.
check_applies() {
	local path
	path=$("$TOP/scripts/fetch-linux" "${1%.*}" "$1")
	check "git am takes the series on ${path##*/}" apply_series "$path"
}
