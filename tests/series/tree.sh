#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Assembling, refreshing and exporting, on a small stand-in for Linux.
# Needs: packages-build
. "$(dirname "$0")/../../scripts/lib/tap.sh"
. "$TOP/tests/series/stand-in.sh"

bases "1.0 1.0.5 1.0.5 stable"
upstream 1.0.5
tar -czf upstream.tar.gz upstream-1.0.5
first=$repo/patches/linux/core-First.patch
second=$repo/patches/linux/core-Second.patch

like "a missing source is named" "$(failing run linux-tree LINUX_SRC=absent.tar)" 'absent.tar: no such tarball'
like "a failed stage names its log" "$(failing run linux-tree LINUX_SRC=Makefile)" 'log is .*linux-unpack.log'
mkdir -p "$repo/build/linux.tmp/source/left-by-an-interruption"
check "a tarball becomes the base, after failed tries" run linux-tree LINUX_SRC="$SCRATCH/upstream.tar.gz"
check "a directory does too" run qemu-tree QEMU_SRC="$SCRATCH/upstream-1.0.5"
is "the tree holds the source and nothing else" "$(in_tree ls-files; ls "$tree")" \
	$'Makefile\nkernel/core.c\nkernel/other.c\nMakefile\nkernel'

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
check "a tree without edits does not look for that patch" run linux-refresh PATCH=Of-the-other-tree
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
cp -r upstream-1.0.5 applied
apply_series() {
	tree=applied
	in_tree init -q && in_tree add . && in_tree commit -qm base && in_tree am "$repo"/build/series/*.patch &&
		diff -r applied/kernel "$repo/build/linux/kernel"
}
check "git am gives the same tree" apply_series
is "the exporter is author and signs off" "$(git -C applied log -1 --format='%an%n%(trailers)')" \
	$'Exporter\nSigned-off-by: Exporter <exporter@example.org>'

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
