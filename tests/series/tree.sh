#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Assembling, refreshing and exporting, on a small stand-in for Linux.
# Needs: packages-build
. "$(dirname "$0")/../../scripts/lib/tap.sh"

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
unset MAKEFLAGS LINUX_SRC QEMU_SRC PATCH
repo=$SCRATCH/repo
export BUILD=$repo/build
tree=$BUILD/linux

mkdir -p upstream-1.0/kernel "$repo"/{scripts/make,patches/{linux,qemu}}
seq 1 40 >upstream-1.0/kernel/core.c
seq 1 5 >upstream-1.0/kernel/other.c
tar -czf upstream.tar.gz upstream-1.0
cp -r "$TOP"/scripts/{tree,stage,fetch-linux,lib} "$repo/scripts/"
cp "$TOP/scripts/make/trees.mk" "$repo/scripts/make/"
cp "$TOP/Makefile" "$repo/"
ln -s /bin/true "$repo/scripts/install-packages"
touch "$repo"/patches/{linux,qemu}/series
git init -q "$repo"
git -C "$repo" config user.name Exporter
git -C "$repo" config user.email exporter@example.org

run() { make -s -C "$repo" "$@" 2>&1; }
in_tree() { git -C "$tree" -c user.name=Editor -c user.email=editor@example.org "$@"; }
edit() { sed -i "s/^$1\$/$2/" "${3:-$tree/kernel/core.c}"; }
first=$repo/patches/linux/core-First.patch
second=$repo/patches/linux/core-Second.patch

like "a missing source is named" "$(failing run linux-tree LINUX_SRC=absent.tar)" 'absent.tar: no such tarball'
like "a failed stage names its log" "$(failing run linux-tree LINUX_SRC=Makefile)" 'log is .*linux-unpack.log'
mkdir -p "$BUILD/linux.tmp/source/left-by-an-interruption"
check "a tarball becomes the base, after failed tries" run linux-tree LINUX_SRC="$SCRATCH/upstream.tar.gz"
check "a directory does too" run qemu-tree QEMU_SRC="$SCRATCH/upstream-1.0"
is "the tree holds the source and nothing else" "$(in_tree ls-files; ls "$tree")" $'kernel/core.c\nkernel/other.c\nkernel'

edit 5 five
echo ours >"$tree/kernel/ours.c"
in_tree add . && in_tree commit -qm 'core: First' -m 'The reason.'
edit 30 thirty
in_tree commit -qam 'core: Second'
run refresh >/dev/null
is "refresh writes the series" "$(<"$repo/patches/linux/series")" $'core-First.patch\ncore-Second.patch'
is "a patch holds its message and names our file" "$(head -n 5 "$first")" \
	$'core: First\n\nThe reason.\n---\nAdds: kernel/ours.c'
is "our file lies whole in the repository" "$(<"$repo/kernel/ours.c")" ours

touch -d 2001-01-01 "$tree"/kernel/*
echo 'ours, changed' >"$repo/kernel/ours.c"
run linux-tree
is "assembly rewrites only what changed" "$(find "$tree/kernel" -type f -newermt 2002-01-01 -printf %f)" ours.c

edit 35 thirty-five
run refresh >/dev/null
check "an edit goes to the last patch of its file" grep -qx +thirty-five "$second"
edit 10 ten
run linux-refresh PATCH=First >/dev/null
check "or to the one that PATCH names" grep -qx +ten "$first"
edit 3 three "$tree/kernel/other.c"
like "an edit without a patch is refused" "$(failing run refresh)" 'no patch touches kernel/other.c'
check "and stays" grep -qx three "$tree/kernel/other.c"
in_tree commit -qa --fixup=HEAD~1
seq 1 20 >"$repo/kernel/ours.c"
like "assembly does not drop a commit" "$(failing run linux-tree)" 'not written back'
run refresh >/dev/null
check "a fixup goes to its patch" grep -qx +three "$first"

edit 1 here "$repo/kernel/ours.c"
edit 20 there "$tree/kernel/ours.c"
like "assembly does not overwrite an edit" "$(failing run linux-tree)" 'edited there and changed here'
run refresh >/dev/null
is "refresh merges the two" "$(sed -n '1p;$p' "$repo/kernel/ours.c" "$tree/kernel/ours.c" -s)" \
	$'here\nthere\nhere\nthere'

edit 10 left "$repo/kernel/ours.c"
edit 10 right "$tree/kernel/ours.c"
like "a conflict is named" "$(failing run refresh)" 'kernel/ours.c was changed both here and in'
is "and loses neither side" "$(sed -sn 10p {"$repo","$tree"}/kernel/ours.c)" $'left\nright'
cp "$tree/kernel/ours.c" "$repo/kernel/ours.c"
check "once they agree, refresh goes through" run refresh

check "make series" run series
cp -r upstream-1.0 applied
apply_series() {
	tree=applied
	in_tree init -q && in_tree add . && in_tree commit -qm base && in_tree am "$BUILD"/series/*.patch &&
		diff -r applied/kernel "$BUILD/linux/kernel"
}
check "git am gives the same tree" apply_series
is "the exporter is author and signs off" "$(git -C applied log -1 --format='%an%n%(trailers)')" \
	$'Exporter\nSigned-off-by: Exporter <exporter@example.org>'

cp -r upstream-1.0 upstream-2.0
edit 28 moved upstream-2.0/kernel/core.c
output=$(failing run linux-tree LINUX_SRC="$SCRATCH/upstream-2.0")
like "another base names the patch that fails" "$output" 'core-Second.patch does not apply'
like "and the hunk" "$output" 'patch failed: kernel/core.c:27'
in_tree rebase -q --onto base "$(in_tree rev-list --max-parents=0 HEAD)" >/dev/null
run refresh >/dev/null
check "a rebase onto it is written back" grep -qx ' moved' "$second"

cp -r upstream-2.0 upstream-2.1
edit 20 twenty upstream-2.1/kernel/core.c
run linux-tree LINUX_SRC="$SCRATCH/upstream-2.1" >/dev/null
is "a base that fits gets every patch" "$(grep '[a-z]' "$tree/kernel/core.c" | xargs)" \
	'five ten twenty moved thirty thirty-five'

# A stand-in for the mirror, which has the versions in $OFFERS as SUITE:VERSION.
cat >"$repo/scripts/debian" <<-'END'
	#!/bin/bash
	case $1 in
	versions) printf '%s\n' $OFFERS | sed -n "s/^$2://p" ;;
	deb) echo "${SOURCE:-$2 $3}" ;;
	esac
END
chmod +x "$repo/scripts/debian"
export CACHE=$SCRATCH/cache
fetch() { OFFERS=$* "$repo/scripts/fetch-linux" 6.12.100 6.12.95 2>&1; }
is "the pinned release is taken, from either suite" "$(fetch bookworm:6.12.101-1 trixie:6.12.{99,100}-1)" \
	'trixie linux-source-6.12=6.12.100-1'
like "or else the nearest" "$(fetch bookworm:6.12.{97,110}-1~deb12u1)" '^bookworm .*=6.12.97-1~deb12u1$'
like "the newer of two" "$(fetch bookworm:6.12.{98,102}-1)" '=6.12.102-1$'
like "but none below the range" "$(fetch bookworm:6.12.{94,120}-1)" '=6.12.120-1$'
like "a mirror without one is named as the cause" "$(failing fetch trixie:6.12.94-1)" \
	'needs Linux 6.12.95 .* only: 6.12.94\.'
mkdir -p "$CACHE/downloads"
touch "$CACHE/downloads/linux-source-6.12_6.12.100-1_all.deb"
like "a cached copy outlasts the mirror's" "$(fetch bookworm:6.12.101-1)" '/linux-source-6.12_6.12.100-1_all.deb$'
rm "$tree/.git/source"
like "make says when it takes another release" \
	"$(OFFERS=bookworm:6.12.999-1 SOURCE=$SCRATCH/upstream-2.1 run linux-tree)" '^Note: .* uses 6.12.999'

# As the kernel's piggy.S does with the compressed kernel.
embedded() {
	echo "$1" >payload
	CCACHE_DEPEND=1 CCACHE_DIR=$SCRATCH/ccache "$TOP/scripts/kernel-ccache" gcc -MD -c -o embed.o embed.S &&
		strings embed.o | grep payload
}
cd "$SCRATCH" || exit
echo '.incbin "payload"' >embed.S
touch -d yesterday embed.S
is 'the cache never hides a change to an embedded file' "$(embedded payload-1 && embedded payload-2)" $'payload-1\npayload-2'

tap_done
