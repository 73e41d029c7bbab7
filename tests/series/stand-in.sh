# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A repository with our scripts and an empty series, and small stand-ins for Linux and for the mirror.

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
unset MAKEFLAGS BASE BUILD LINUX_SRC QEMU_SRC PATCH
export CACHE=$SCRATCH/cache
repo=$SCRATCH/repo
tree=$repo/build/linux

mkdir -p "$repo"/{scripts/make,patches/{linux,qemu}}
cp -r "$TOP"/scripts/{tree,stage,fetch-linux,lib} "$repo/scripts/"
cp "$TOP/scripts/make/trees.mk" "$repo/scripts/make/"
cp "$TOP/Makefile" "$repo/"
ln -s /bin/true "$repo/scripts/install-packages"
touch "$repo"/patches/{linux,qemu}/series
git init -q "$repo"
git -C "$repo" config user.name Exporter
git -C "$repo" config user.email exporter@example.org

# The mirror has the linux-source packages in $OFFERS and the tarballs in $TARBALLS, as SUITE:VERSION.
# The file of the version $GONE is missing. With $REAL, it delivers the directories of upstream().
cat >"$repo/scripts/debian" <<-'END'
	#!/bin/bash
	version=${3#*=}
	case $1 in
	versions) printf '%s\n' $OFFERS | sed -n "s/^$2://p" | grep "^${3##*-}\." ;;
	source-versions) printf '%s\n' $TARBALLS | sed -n "s/^$2://p" ;;
	*) [ "$version" != "$GONE" ] || exit; [ -n "$REAL" ] && echo "$REAL/upstream-${version%-*}" || echo "$*" ;;
	esac || [[ $1 == *versions ]]
END
chmod +x "$repo/scripts/debian"

bases() { printf '%s\n' "$@" >"$repo/patches/linux/bases"; }
run() { make -s -C "$repo" "$@" 2>&1; }
in_tree() { git -C "$tree" -c user.name=Editor -c user.email=editor@example.org "$@"; }
edit() { sed -i "s/^$1\$/$2/" "${3:-$tree/kernel/core.c}"; }

# upstream RELEASE [OLD NEW]...: makes upstream-RELEASE, with these lines of core.c replaced.
upstream() {
	local dir=upstream-$1 version level sublevel
	IFS=. read -r version level sublevel <<<"$1"
	mkdir -p "$dir/kernel"
	printf '%s\n' "VERSION = $version" "PATCHLEVEL = $level" "SUBLEVEL = $sublevel" >"$dir/Makefile"
	seq 1 40 >"$dir/kernel/core.c"
	seq 1 5 >"$dir/kernel/other.c"
	while [ $# -gt 1 ]; do
		edit "$2" "$3" "$dir/kernel/core.c"
		shift 2
	done
}
